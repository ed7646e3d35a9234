package oar

import (
	"fmt"
	"slices"
	"time"
)

// outlook is where a job is expected to run, and why it does not yet.
type outlook struct {
	entry    *entry
	expected placement
	reason   string
}

// Waiting gives the outlook of each job that has not started. Those of the
// queue are in its order.
func (m *Manager) Waiting(now time.Time) []Wait {
	m.advance(now)
	outlooks := m.sharing.outlooks()
	for _, e := range m.stranded {
		outlooks = append(outlooks, undated(e, "it waits for nodes that have left to return"))
	}
	var waits []Wait
	for _, o := range outlooks {
		waits = append(waits, Wait{Booking: m.booking(o.entry, o.expected), Reason: o.reason})
	}
	return waits
}

func undated(e *entry, reason string) outlook {
	return outlook{e, placement{request: &e.requests[0], start: never}, reason}
}

func (p *planner) outlooks() []outlook {
	outlooks := p.queueOutlooks()
	for _, e := range p.reservations {
		reason := "it waits for the start of its reservation"
		if e.start != e.reservedFor {
			reason = "its reservation is put off, since a node has left"
		}
		outlooks = append(outlooks, outlook{e, e.placement, reason})
	}
	for _, e := range p.bestEffort {
		outlooks = append(outlooks, undated(e, fmt.Sprintf("it is best effort, and waits for %s to be idle", e.requests[0].words())+p.cause(e, &p.idle)))
	}
	return outlooks
}

func (p *planner) queueOutlooks() []outlook {
	if len(p.queue) == 0 {
		return nil
	}
	outlooks := make([]outlook, len(p.queue))
	future, within := p.gantt.clone(), search{from: p.now, latest: never}
	for ahead, e := range p.queue {
		expected := e.placement
		if e.status != promised {
			expected = future.fitJob(e, within)
			future.book(expected)
		}
		if p.policy == FCFS {
			within.from = expected.start
		}
		outlooks[ahead] = outlook{e, expected, p.waitReason(e, expected, ahead)}
	}
	return outlooks
}

// waitReason explains the wait of a job that has so many others ahead of it.
func (p *planner) waitReason(e *entry, expected placement, ahead int) string {
	if expected.start <= p.now {
		return "it starts at the next scheduling pass"
	}
	_, hasRoom := p.gantt.fitNow(e)
	if hasRoom && ahead > 0 {
		return fmt.Sprintf("it leaves room for %s ahead of it in the queue", count(ahead, "job"))
	}
	if _, hasCores := p.gantt.fitNow(e.withoutBandwidth()); hasCores && !hasRoom {
		return waitsFor(expected.request.words(), ahead) + lacksBandwidth
	}
	return waitsFor(expected.request.words(), ahead)
}

const lacksBandwidth = "; enough cores are free, but not enough memory bandwidth"

// cause blames bandwidth if only that keeps a job out of u.
func (c *cluster) cause(e *entry, u *usage) string {
	if r, _ := c.chooseShortest(e, u); r == nil {
		r, _ = c.chooseShortest(e.withoutBandwidth(), u)
		if r != nil {
			return lacksBandwidth
		}
	}
	return ""
}

func (e *entry) withoutBandwidth() *entry {
	lighter := &entry{narrowest: e.narrowest, requests: slices.Clone(e.requests)}
	for i := range lighter.requests {
		lighter.requests[i].PerNode.Bandwidth, lighter.requests[i].PerCore.Bandwidth = 0, 0
	}
	return lighter
}

func (x *matrix) outlooks() []outlook {
	var outlooks []outlook
	for _, e := range slices.Concat(x.rows...) {
		if e.status == seated {
			expected := placement{request: e.request, start: never, shares: e.shares}
			outlooks = append(outlooks, outlook{e, expected, "it has its nodes, and waits for its turn on them"})
		}
	}
	for ahead, e := range x.queue {
		outlooks = append(outlooks, undated(e, waitsFor(e.requests[0].words(), ahead)+x.cause(e, x.roomIn(x.current))))
	}
	return outlooks
}

func waitsFor(what string, ahead int) string {
	if ahead == 0 {
		return "it is first in the queue, and waits for " + what
	}
	return fmt.Sprintf("it waits for %s, behind %s", what, count(ahead, "job"))
}
