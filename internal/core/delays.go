package core

import "time"

// delays has a delay that each cluster's latest lease has met.
type delays map[string]delay

type delay struct {
	length time.Duration
	seen   time.Time
}

func (d delays) note(now time.Time, cluster string, length time.Duration) {
	d[cluster] = delay{max(length, 0), now}
}

// expect gives the delay of the next lease. An old one is forgotten, so that the cluster is tried again.
func (d delays) expect(now time.Time, cluster string) time.Duration {
	if latest := d[cluster]; now.Sub(latest.seen) < 10*latest.length {
		return latest.length
	}
	return 0
}
