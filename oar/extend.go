package oar

import (
	"fmt"
	"time"
)

// maxHeadDelay is how long extensions may put off the head of the queue under EASY.
// Without such a bound, a stream of short predictions can starve a wide job for weeks.
const maxHeadDelay = 24 * time.Hour

// Extend lengthens the walltime of a job that has started. It is always granted:
// waiting jobs are put off, and a reservation preempts the job as if it were overdue.
func (m *Manager) Extend(id string, by time.Duration) error {
	e, known := m.jobs[id]
	switch {
	case !known || e.status != running && e.status != stopped:
		return fmt.Errorf("there is no running job %q", id)
	case by <= 0:
		return fmt.Errorf("job %q must be extended by a time above zero", id)
	}
	m.scheduler.extend(e, by)
	return nil
}

func (p *planner) extend(e *entry, by time.Duration) {
	if e.job.BestEffort {
		return
	}
	more := e.placement
	more.start, more.end = e.end, e.end.plus(by)
	p.gantt.book(more)
	e.end, e.overdue, p.overrun = more.end, true, true
}

// fitsToItsLimit reports whether a job could start now, and be in nobody's way however it is extended.
func (p *planner) fitsToItsLimit(e *entry) bool {
	if e.job.Limit == 0 {
		return true
	}
	placed, fits := p.gantt.fitNow(e)
	if !fits {
		return false
	}
	longest := *placed.request
	longest.Walltime = max(longest.Walltime, e.job.Limit)
	return p.gantt.fit(&longest, search{from: p.now, latest: p.now, keep: placed.shares}).start == p.now
}

// extend has nothing to do, since the matrix holds no future.
func (x *matrix) extend(*entry, time.Duration) {}
