package timeline

import (
	"cmp"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
)

// cursor goes through the states of one job.
type cursor struct {
	job    int
	result *elastic.Result
	idleAt time.Duration
	unread history
	// next is the state that begins at the time due.
	next State
	due  time.Duration
	// cores are those that the job is on now.
	cores []int
}

func (t *Timeline) newCursor(job int) *cursor {
	c := &cursor{job: job, result: &t.Results[job], idleAt: t.IdleAt(job), next: Waiting, due: t.Results[job].Job.Submit}
	if job < len(t.histories) {
		c.unread.packed = t.histories[job].packed
	}
	return c
}

// advance gives the state that is due. It skips states that take no time, and joins those that are alike.
func (c *cursor) advance() Phase {
	start, state := c.due, c.next
	for c.next != Idle && (c.due == start || c.next == state) {
		state = c.next
		c.step()
	}
	if c.due == start {
		state = Idle
	}
	return Phase{Job: c.job, State: state, End: c.due}
}

func (c *cursor) step() {
	switch {
	case c.next == Waiting:
		c.due, c.next = c.result.Start, Running
	case c.next == Killed || c.next == Unused:
		c.due, c.next = c.idleAt, Idle
	case len(c.unread.packed) > 0:
		c.due, c.next = c.unread.take()
	case c.result.Killed:
		c.due, c.next = c.result.End, Killed
	default:
		c.due, c.next = c.result.End, Unused
	}
}

// cursors is a heap, by the time due and then by job.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].due, h[j].due), h[i].job-h[j].job) < 0
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
