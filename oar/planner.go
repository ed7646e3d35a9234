package oar

import (
	"slices"
	"time"
)

// grace is how much longer a job that has passed its walltime is expected to
// run. It keeps its resources until it is ended.
const grace = time.Second

// planner shares a cluster in space: a job has its cores to itself from start
// to end. It serves every policy but gang scheduling.
type planner struct {
	*state
	policy Policy
	order  Order
	// gantt holds running jobs, reservations and promises, but no best effort.
	gantt *gantt
	// idle is what no job uses now, best effort included.
	idle usage
	// running is in order of start, and reservations in order of acceptance.
	running, reservations []*entry
	// Since the last pass, bookings that reached freedUntil have been released,
	// and overrun says whether one has been stretched.
	freedUntil moment
	overrun    bool
	// scratch and spared are scratch space.
	scratch []*entry
	spared  usage
}

func newPlanner(s *state, policy Policy, order Order) *planner {
	return &planner{
		state: s, policy: policy, order: order,
		gantt: newGantt(s.cluster, s.now, false), idle: usage{free: slices.Clone(s.present)}, freedUntil: distantPast,
	}
}

func (p *planner) submit(e *entry) error {
	if !e.job.BestEffort && slices.ContainsFunc(e.requests, func(r request) bool { return !p.byCount(&r) }) {
		p.planByNode()
	}
	p.enqueue(e)
	return nil
}

func (p *planner) adopt(e *entry) {
	p.planByNode()
	p.overrun = true
	p.occupy(e)
}

func (p *planner) remove(e *entry) {
	switch e.status {
	case running:
		p.running = without(p.running, e)
		p.idle.giveBack(e.shares...)
	case reserved:
		p.reservations = without(p.reservations, e)
	default:
		p.dequeue(e)
	}
	if e.status != queued && e.status != stranded && !e.job.BestEffort {
		p.gantt.release(e.placement)
		p.freedUntil = max(p.freedUntil, e.end)
	}
}

func (p *planner) advance() {
	p.gantt.advance(p.now)
	for _, e := range p.running {
		if e.end <= p.now && !e.job.BestEffort {
			e.end, e.overdue, p.overrun = p.now.plus(grace), true, true
			p.gantt.book(e.placement)
		}
	}
}

func (p *planner) schedule() {
	p.startReservations()
	before := len(p.started)
	switch p.policy {
	case FCFS:
		p.startInOrder()
	case EASY:
		p.backfill(p.startInOrder())
	case MPFS:
		p.startEachThatFits(p.narrowEnough(p.queue))
	case Conservative:
		p.keepPromises()
	}
	p.queue = prune(p.queue, len(p.started)-before)
	p.startBestEffort()
}

func (p *planner) wake() moment {
	next := p.nextPromise()
	for _, e := range p.reservations {
		next = min(next, e.start)
	}
	return next
}

// start runs a job at a placement that is free in the Gantt.
func (p *planner) start(e *entry, placed placement) {
	if placed.shares == nil || !p.admits(&p.idle, placed.request, placed.shares...) {
		placed.shares = p.chooseAroundBestEffort(placed)
		p.makeRoom(placed)
	}
	e.placement = placed
	p.occupy(e)
	p.launch(e)
}

func (p *planner) occupy(e *entry) {
	if !e.job.BestEffort {
		p.gantt.book(e.placement)
	}
	p.idle.take(e.shares...)
	p.running = append(p.running, e)
}

func (p *planner) nodesChanged() {
	for _, e := range slices.Clone(p.running) {
		if p.lost(e.shares) {
			p.preempt(e)
		}
	}
	p.idle.reset(p.present)
	for _, e := range p.running {
		p.idle.take(e.shares...)
	}
	p.rebuild(!p.gantt.countsOnly())
	p.freedUntil = never
}

// planByNode makes the Gantt tell nodes apart from now on.
func (p *planner) planByNode() {
	if p.gantt.countsOnly() {
		p.rebuild(true)
	}
}

// rebuild enters everything in a new Gantt, the strongest claims first.
func (p *planner) rebuild(byNode bool) {
	p.gantt = newGantt(p.cluster, p.now, byNode)
	for _, e := range p.running {
		if !e.job.BestEffort {
			p.gantt.book(e.placement)
		}
	}
	p.rebookReservations()
	p.rebookPromises()
}
