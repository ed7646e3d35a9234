package oar

import (
	"cmp"
	"slices"
)

// keepPromises is a pass of conservative backfilling: it moves promises forward
// if room has come free, makes one to each newcomer, and starts what is due.
func (p *planner) keepPromises() {
	if p.overrun || p.nextPromise() < p.now {
		p.rebuild(!p.gantt.countsOnly())
	}
	if p.freedUntil > p.now {
		p.compress()
	}
	p.overrun, p.freedUntil = false, distantPast
	for _, e := range p.queue {
		if e.status == queued {
			e.status, e.placement = promised, p.gantt.fitEarliest(e)
			p.gantt.book(e.placement)
		}
	}
	for _, e := range p.queue {
		if e.start == p.now {
			p.gantt.release(e.placement)
			p.start(e, e.placement)
		}
	}
}

// compress removes each promise from the Gantt and places it again. Its old place is still free, so
// it never gets later.
func (p *planner) compress() {
	promises := p.promises()
	p.order.sort(promises)
	for _, e := range promises {
		p.gantt.release(e.placement)
		e.placement = p.gantt.fit(e.request, search{from: p.now, latest: never})
		p.gantt.book(e.placement)
	}
}

// rebookPromises enters the promises in a new Gantt. They keep their order and
// their nodes, so that a job that overruns delays the others by no more than that.
func (p *planner) rebookPromises() {
	promises := p.promises()
	slices.SortStableFunc(promises, func(a, b *entry) int { return cmp.Compare(a.start, b.start) })
	for _, e := range promises {
		within := search{from: max(e.start, p.now), latest: never, keep: e.shares}
		if p.lost(e.shares) {
			within.keep = nil
		}
		e.placement = p.gantt.fit(e.request, within)
		if e.start == never {
			// The nodes that are left may suit another of its shapes.
			e.status = queued
		}
		p.gantt.book(e.placement)
	}
}

// promises gives the jobs that have a promised start, in the order of the queue. The result is
// valid until the next call.
func (p *planner) promises() []*entry {
	p.scratch = p.scratch[:0]
	for _, e := range p.queue {
		if e.status == promised {
			p.scratch = append(p.scratch, e)
		}
	}
	return p.scratch
}

func (p *planner) nextPromise() moment {
	next := never
	if p.policy == Conservative {
		for _, e := range p.promises() {
			next = min(next, e.start)
		}
	}
	return next
}
