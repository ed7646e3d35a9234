package core

import (
	"time"

	"github.com/gridbroker/gridbroker/predict/forecast"
)

// delays forecasts one kind of delay, such as the wait in a queue, for the leases of each cluster.
type delays map[string]delay

type delay struct {
	met      forecast.Series
	expected time.Duration
	seen     time.Time
}

func (d delays) note(now time.Time, cluster string, length time.Duration) {
	length = max(length, 0)
	c, expected := d[cluster], d.expect(now, cluster)
	// Forget the past of a cluster that was avoided for long, or the old delays would outweigh the new one.
	if expected == 0 && c.expected >= time.Minute {
		c = delay{}
	}
	c.met.Add(float64(length))
	next, _ := c.met.Next()
	c.expected, c.seen = time.Duration(next), now
	// A lease that was given up would have waited even longer, so a long delay must not be smoothed away as an outlier.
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
