package metrics

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gridbroker/gridbroker/units"
)

// Unit says what the value of a figure counts.
type Unit int

const (
	Number Unit = iota
	Count
	Seconds
	// Fraction goes from 0 to 1, and is shown in percent.
	Fraction
	Bytes
	Credits
)

// Format gives a value for people to read.
func (u Unit) Format(value float64) string {
	switch u {
	case Count:
		return humanize.Commaf(math.Round(10*value) / 10)
	case Seconds:
		return units.FormatDuration(time.Duration(value * float64(time.Second)))
	case Fraction:
		return fmt.Sprintf("%.1f%%", 100*value)
	case Bytes:
		return humanize.IBytes(uint64(value))
	case Credits:
		return humanize.Commaf(math.Round(100*value)/100) + " credits"
	}
	return fmt.Sprintf("%.2f", value)
}

// Figure is the value of one metric.
type Figure struct {
	// Key names the metric in JSON and CSV, and Label for people.
	Key, Label string
	Unit       Unit
	// Value is nil if the schedule does not define the metric, and is otherwise finite.
	Value *float64
}

// String gives the value for people to read.
func (f Figure) String() string {
	if f.Value == nil {
		return "unknown"
	}
	return f.Unit.Format(*f.Value)
}

// Summary has a figure for every metric, always in the same order.
type Summary []Figure

// ratio is the one division that makes a figure, so none is ever NaN.
func ratio(part, whole float64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / whole)
}

func knownIf(known bool, value float64) *float64 {
	if !known {
		return nil
	}
	return &value
}
