package allotment

import (
	"math/rand/v2"
	"time"
)

const (
	// A slot is pinned once it is holdAt ahead of its cores, which is well above the error of a sample.
	holdAt = 300 * time.Millisecond
	// For each core, it can save up mostCredit and owe mostDebt.
	mostCredit, mostDebt = 250 * time.Millisecond, time.Second
	// longestEscape is how long a task may keep outrunning its cores although it is pinned at every look.
	longestEscape = 10 * time.Second
)

// Cores decides when the tasks of a slot are pinned, and to which processors.
//
// Only a slot that outruns its cores is pinned, so the kernel stays free to place all the others. Workers do not
// know of each other, and two may pick the same processors. Both then fall behind, are let go, and pick again.
type Cores struct {
	// Paid is how many cores the slot has, and Home lists the processors from which they are taken.
	Paid int
	Home []int
	// Held lists the processors to which it is pinned, if it is.
	Held []int

	counted       time.Time
	debt, escaped time.Duration
}

// Begin notes that a task starts.
func (c *Cores) Begin(now time.Time) { c.counted, c.escaped = now, 0 }

// Count takes in the processor time used since the last count. It was read between two moments,
// and the doubt goes to the task. Count gives how many cores that is.
func (c *Cores) Count(cpu time.Duration, from, to time.Time) (used float64) {
	elapsed, paid := to.Sub(c.counted), time.Duration(c.Paid)
	c.counted = from
	if c.Paid == 0 || elapsed <= 0 {
		return 0
	}
	if c.Held != nil && cpu > elapsed*paid*5/4 {
		c.escaped += elapsed
	} else {
		c.escaped = 0
	}
	c.debt = min(max(c.debt+cpu-elapsed*paid, -mostCredit*paid), mostDebt*paid)
	if c.debt <= 0 {
		c.Held = nil
	} else if c.debt > holdAt && c.Held == nil && len(c.Home) > 0 {
		count := min(c.Paid, len(c.Home))
		c.Held = c.Home[rand.N(len(c.Home)/count)*count:][:count]
	}
	return float64(cpu) / float64(elapsed)
}

// Escapes reports whether pinning does not hold the task, as it keeps undoing that.
func (c *Cores) Escapes() bool { return c.escaped > longestEscape }
