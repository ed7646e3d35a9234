package worker

import (
	"sync"
	"time"
)

// clock is the worker's: the time since its claim, less the time for which it
// was suspended. It is all that billing and limits know. It is safe for concurrent use.
type clock struct {
	mu     sync.Mutex
	before time.Duration
	// since is zero while the clock stands still.
	since time.Time
}

func (c *clock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.before
	}
	return c.before + time.Since(c.since)
}

func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Now()
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before, c.since = c.before+time.Since(c.since), time.Time{}
}
