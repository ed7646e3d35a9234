package oar

import (
	"fmt"
	"slices"
	"time"
)

// forecast is where a job is expected to run, and why it does not yet.
type forecast struct {
	entry    *entry
	expected placement
	reason   string
}

// Waiting gives the forecast for each job that has not started. Queued jobs are in the order of the
// queue.
func (m *Manager) Waiting(now time.Time) []Wait {
	m.advance(now)
	forecasts := m.scheduler.forecasts()
	for _, e := range m.stranded {
		forecasts = append(forecasts, withoutStart(e, "it waits for nodes that have left to return"))
	}
	var waits []Wait
	for _, o := range forecasts {
		waits = append(waits, Wait{Booking: m.booking(o.entry, o.expected), Reason: o.reason})
	}
	return waits
}

func withoutStart(e *entry, reason string) forecast {
	return forecast{e, placement{request: &e.requests[0], start: never}, reason}
}

func (p *planner) forecasts() []forecast {
	forecasts := p.queueForecasts()
	for _, e := range p.reservations {
		reason := "it waits for the start of its reservation"
		if e.start != e.reservedFor {
			reason = "its reservation is put off, since a node has left"
		}
		forecasts = append(forecasts, forecast{e, e.placement, reason})
	}
	for _, e := range p.bestEffort {
		forecasts = append(forecasts, withoutStart(e, fmt.Sprintf("it is best effort, and waits for %s to be idle", e.requests[0].describe())+p.bandwidthReason(e, &p.idle)))
	}
	return forecasts
}

func (p *planner) queueForecasts() []forecast {
	if len(p.queue) == 0 {
		return nil
	}
	forecasts := make([]forecast, len(p.queue))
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
		forecasts[ahead] = forecast{e, expected, p.waitReason(e, expected, ahead)}
	}
	return forecasts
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
		return waitsFor(expected.request.describe(), ahead) + lacksBandwidth
	}
	return waitsFor(expected.request.describe(), ahead)
}

const lacksBandwidth = "; enough cores are free, but not enough memory bandwidth"

// bandwidthReason gives a remark for the user if memory bandwidth is all that the job lacks in u.
func (c *cluster) bandwidthReason(e *entry, u *usage) string {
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

func (x *matrix) forecasts() []forecast {
	var forecasts []forecast
	for _, e := range slices.Concat(x.rows...) {
		if e.status == seated {
			expected := placement{request: e.request, start: never, shares: e.shares}
			forecasts = append(forecasts, forecast{e, expected, "it has its nodes, and waits for its turn on them"})
		}
	}
	for ahead, e := range x.queue {
		forecasts = append(forecasts, withoutStart(e, waitsFor(e.requests[0].describe(), ahead)+x.bandwidthReason(e, x.roomIn(x.current))))
	}
	return forecasts
}

func waitsFor(what string, ahead int) string {
	if ahead == 0 {
		return "it is first in the queue, and waits for " + what
	}
	return fmt.Sprintf("it waits for %s, behind %s", what, count(ahead, "job"))
}
