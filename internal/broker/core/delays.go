package core

import (
	"time"

	"github.com/gridbroker/gridbroker/predict/forecast"
)

// delays forecasts, for each cluster, a delay that its leases meet.
type delays map[string]delay

type delay struct {
	met      forecast.Series
	expected time.Duration
	seen     time.Time
}

func (d delays) note(now time.Time, cluster string, length time.Duration) {
	length = max(length, 0)
	c, expected := d[cluster], d.expect(now, cluster)
	// A cluster that was shunned for long starts afresh, or its past would outvote the new try.
	if expected == 0 && c.expected >= time.Minute {
		c = delay{}
	}
	c.met.Add(float64(length))
	next, _ := c.met.Next()
	c.expected, c.seen = time.Duration(next), now
	// A lease that is given up tells only the least of its delay, and must not pass for a stray.
	if length >= 2*expected {
		c.expected = max(c.expected, length)
	}
	d[cluster] = c
}

// expect gives the delay of the next lease. An old one is forgotten, so that the cluster is tried again.
func (d delays) expect(now time.Time, cluster string) time.Duration {
	if c := d[cluster]; now.Sub(c.seen) < 10*c.expected {
		return c.expected
	}
	return 0
}
