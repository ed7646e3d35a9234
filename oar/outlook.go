package oar

import (
	"fmt"
	"slices"
	"strings"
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
		outlooks = append(outlooks, undated(e, fmt.Sprintf("it is best effort, and waits for %s to be idle", e.requests[0].words())))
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
	if _, hasRoom := p.gantt.fitNow(e); hasRoom && ahead > 0 {
		return fmt.Sprintf("it leaves room for %s ahead of it in the queue", count(ahead, "job"))
	}
	return waitsFor(expected.request.words(), ahead)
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
		outlooks = append(outlooks, undated(e, waitsFor(e.requests[0].words(), ahead)))
	}
	return outlooks
}

func waitsFor(what string, ahead int) string {
	if ahead == 0 {
		return "it is first in the queue, and waits for " + what
	}
	return fmt.Sprintf("it waits for %s, behind %s", what, count(ahead, "job"))
}

func (r *request) words() string {
	if len(r.labels) == 0 {
		return r.Shape.words()
	}
	return r.Shape.words() + ", labelled " + strings.Join(r.labels, " and ")
}

func (s Shape) words() string {
	text := count(s.Cores+s.PerNode.Cores, "core")
	if s.PerNode.Memory > 0 {
		text += fmt.Sprintf(" and %v of memory", s.PerNode.Memory)
	}
	if s.Nodes == 1 {
		text += " on one node"
	} else if s.Nodes > 1 {
		text += fmt.Sprintf(" on each of %d nodes", s.Nodes)
	}
	if s.Switches == 1 {
		text += " under one switch"
	} else if s.Switches > 1 {
		text += fmt.Sprintf(" under %d switches", s.Switches)
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
