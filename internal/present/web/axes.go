package web

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// tick is a labelled place on an axis.
type tick struct {
	X     percent
	Label string
}

// roundTime gives the least round step from this one on.
func roundTime(least time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, step := range []time.Duration{
		time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute,
		15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day,
	} {
		if step >= least {
			return step
		}
	}
	return least.Truncate(7*day) + 7*day
}

// roundCredits gives the least amount from this one on that is 1, 2 or 5 times a power of ten.
func roundCredits(least units.Credits) units.Credits {
	for power := units.Credits(1); ; power *= 10 {
		for _, digit := range []units.Credits{1, 2, 5} {
			if digit*power >= least {
				return digit * power
			}
		}
	}
}
