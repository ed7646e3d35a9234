package worker

import (
	"sync"
	"time"
)

// clock is the worker's: the time since its claim, less the time for which it
// was suspended. It is all that limits know. It is safe for concurrent use.
type clock struct {
	mu      sync.Mutex
	elapsed time.Duration
	// read is when elapsed was last brought up to date. It is zero while the clock is stopped.
	read time.Time
	// pausedUntil is the end of a pause.
	pausedUntil time.Time
	// maxGap, if set, is the longest time between two readings that counts. After a longer one, the process has been frozen.
	maxGap time.Duration
}

func (c *clock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	return c.elapsed
}

func (c *clock) advance() {
	if c.read.IsZero() {
		return
	}
	now := time.Now()
	passed := now.Sub(c.read)
	if c.pausedUntil.After(c.read) {
		passed = max(now.Sub(c.pausedUntil), 0)
	}
	if c.maxGap == 0 || now.Sub(c.read) <= c.maxGap {
		c.elapsed += passed
	}
	c.read = now
}

func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read = time.Now()
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	c.read = time.Time{}
}

// pause leaves out the time from now on, for so long. It replaces any earlier pause.
func (c *clock) pause(length time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	c.pausedUntil = time.Now().Add(length)
}
