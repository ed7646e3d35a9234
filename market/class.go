package market

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Class is a quality of service. The empty one is ordinary queueing.
type Class string

const (
	// Deadline is admitted only if it can end in time, and is protected from later arrivals.
	// The broker sees to that, so every cluster sells it.
	Deadline Class = "deadline"
	// Priority goes before all that waits, and preempts best effort.
	Priority Class = "priority"
	// BestEffort runs on what is idle. What a preemption destroys is refunded, and run again.
	BestEffort Class = "besteffort"
)

// Check reports a class that does not exist.
func (c Class) Check() error {
	if !slices.Contains([]Class{"", Deadline, Priority, BestEffort}, c) {
		return fmt.Errorf("%.40q is not a class; use %s, %s or %s", string(c), Deadline, Priority, BestEffort)
	}
	return nil
}

// Premiums are factors on a price. One under 1 is a discount. Zero stands for
// the usual: 2 for priority, 0.5 for best effort, and 1 for the others.
type Premiums struct {
	Deadline   float64 `json:"deadline,omitempty"`
	Priority   float64 `json:"priority,omitempty"`
	BestEffort float64 `json:"besteffort,omitempty"`
	// Exclusive is for whole nodes, in any class.
	Exclusive float64 `json:"exclusive,omitempty"`
}

// Check reports a premium that is out of range.
func (p Premiums) Check() error {
	const most = 100
	for _, factor := range []float64{p.Deadline, p.Priority, p.BestEffort, p.Exclusive} {
		if !(factor >= 0 && factor <= most) {
			return fmt.Errorf("a premium is a factor of at most %d, not %v", most, factor)
		}
	}
	return nil
}

// factor gives the premium of a class.
func (p Premiums) factor(class Class, exclusive bool) float64 {
	factor := 1.0
	switch class {
	case Deadline:
		factor = cmp.Or(p.Deadline, 1)
	case Priority:
		factor = cmp.Or(p.Priority, 2)
	case BestEffort:
		factor = cmp.Or(p.BestEffort, 0.5)
	}
	if exclusive {
		factor *= cmp.Or(p.Exclusive, 1)
	}
	return factor
}

// Sells reports whether the cluster's manager can enforce a class.
func (o Offer) Sells(class Class) bool {
	return class == "" || class == Deadline || slices.Contains(o.Classes, class)
}

// For gives the offer with the premium of a class in its prices.
func (o Offer) For(class Class, exclusive bool) Offer {
	factor := o.Premiums.factor(class, exclusive)
	o.Premiums = (Premiums{1, 1, 1, 1})
	if factor == 1 {
		return o
	}
	o.Price, o.GPUPrice, o.Later = times(o.Price, factor), times(o.GPUPrice, factor), slices.Clone(o.Later)
	for i := range o.Later {
		o.Later[i].Price = times(o.Later[i].Price, factor)
	}
	return o
}

func times(price units.Credits, factor float64) units.Credits {
	return units.Credits(min(math.Round(float64(price)*factor), float64(MaxPrice)))
}
