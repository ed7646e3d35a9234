package oar

import (
	"math"
	"time"
)

// moment is a time, counted from the first that the manager heard of. It is
// several times quicker to compare than a [time.Time].
type moment time.Duration

const (
	distantPast moment = math.MinInt64
	never       moment = math.MaxInt64
)

// plus gives a later moment, or never if that is too far to count.
func (m moment) plus(d time.Duration) moment {
	if m > never-moment(d) {
		return never
	}
	return m + moment(d)
}

// clock converts between times and moments.
type clock struct {
	origin time.Time
	set    bool
}

func (c *clock) moment(t time.Time) moment {
	if !c.set {
		c.origin, c.set = t, true
	}
	return moment(t.Sub(c.origin))
}

// time gives the zero time for never.
func (c *clock) time(m moment) time.Time {
	if m == never {
		return time.Time{}
	}
	return c.origin.Add(time.Duration(m))
}
