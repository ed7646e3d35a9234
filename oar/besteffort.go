package oar

import "slices"

// startBestEffort starts each best-effort job that fits what is idle.
func (p *planner) startBestEffort() {
	before := len(p.started)
	for _, e := range p.bestEffort {
		e.request, e.shares = p.chooseShortest(e, &p.idle)
		if e.shares != nil {
			p.occupy(e)
			p.launch(e)
		}
	}
	p.bestEffort = prune(p.bestEffort, len(p.started)-before)
}

// chooseAroundBestEffort chooses shares for a job that starts now: idle ones if it
// can, and else those of the best-effort jobs that have the least work to lose.
func (p *planner) chooseAroundBestEffort(placed placement) shares {
	r, room := placed.request, &p.spared
	room.copyFrom(&p.idle)
	choose := func() shares {
		if p.gantt.countsOnly() {
			return p.choose(r, room.free)
		}
		free, _ := p.gantt.freeDuring(r, 0, p.gantt.sliceAt(placed.end-1)+1)
		p.narrow(free, room, r)
		return p.choose(r, free)
	}
	chosen := choose()
	for i := len(p.running) - 1; chosen == nil && i >= 0; i-- {
		if e := p.running[i]; e.job.BestEffort {
			room.giveBack(e.shares...)
			chosen = choose()
		}
	}
	return chosen
}

// makeRoom preempts jobs, the youngest first, until a placement is idle. Only a
// reservation can need more than the room of best-effort jobs: it may find an
// overdue job in its way, or an adopted one.
func (p *planner) makeRoom(wanted placement) {
	p.preemptFor(wanted, func(e *entry) bool { return e.job.BestEffort })
	p.preemptFor(wanted, func(e *entry) bool { return e.overdue })
	p.preemptFor(wanted, func(*entry) bool { return true })
}

func (p *planner) preemptFor(wanted placement, yields func(*entry) bool) {
	inTheWay := func(held share) bool {
		return slices.ContainsFunc(wanted.shares, func(s share) bool {
			return s.node == held.node && (!p.idle.free[s.node].Holds(s.Resources) || held.Bandwidth > 0 && p.exceedsThreshold(&p.idle, wanted.request, s))
		})
	}
	for i := len(p.running) - 1; i >= 0 && !p.admits(&p.idle, wanted.request, wanted.shares...); i-- {
		if e := p.running[i]; yields(e) && slices.ContainsFunc(e.shares, inTheWay) {
			p.preempt(e)
		}
	}
}

func (p *planner) preempt(e *entry) {
	p.remove(e)
	p.signal(e, Preempt)
}
