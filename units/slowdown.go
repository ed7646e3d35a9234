package units

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Slowdown is a factor on a running time, from 1 up. As a threshold, zero accepts any.
type Slowdown float64

const maxThreshold Slowdown = 1000

// ParseThreshold reads the slowdown that a job accepts, such as "1.2".
func ParseThreshold(text string) (Slowdown, error) {
	if !bareNumber().MatchString(strings.TrimSpace(text)) {
		return 0, fmt.Errorf("%.40q is not a factor from 1 up; write 1.2, with a decimal point, to accept running 20%% longer", text)
	}
	factor, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if factor == 0 {
		return 0, errNoThreshold(0)
	}
	return Slowdown(factor), Slowdown(factor).Check()
}

// Check reports a threshold that no job can have.
func (s Slowdown) Check() error {
	if s != 0 && !(s >= 1 && s <= maxThreshold) {
		return errNoThreshold(s)
	}
	return nil
}

func errNoThreshold(s Slowdown) error {
	return fmt.Errorf("%v is not from 1 to %v; 1 accepts no slowdown, and 1.2 accepts running 20%% longer", s, maxThreshold)
}

// Of gives a time once it is slowed. Zero leaves it as it is.
func (s Slowdown) Of(d time.Duration) time.Duration {
	if s <= 1 {
		return d
	}
	return time.Duration(min(float64(d)*float64(s), float64(max(d, MaxDuration))))
}
