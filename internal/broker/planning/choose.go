package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// solver makes schedules, for one stage or for a graph of them.
type solver interface {
	// solve gives the best schedule within limits, or else the one that misses them least.
	solve(ga.Objective, limits) (schedule, error)
	// front gives schedules from the cheapest to the fastest.
	front() ([]schedule, error)
	margin() margin
}

// limits is what a plan has left of the deadline and of the budget.
type limits struct {
	time  time.Duration
	money units.Credits
}

const (
	noDeadline time.Duration = math.MaxInt64
	noBudget   units.Credits = math.MaxInt64
)

func (l limits) keptBy(s schedule) bool { return s.end <= l.time && s.cost <= l.money }

// after gives the limits that are left once some time has passed.
func (l limits) after(wait time.Duration) limits {
	if l.time != noDeadline {
		l.time -= wait
	}
	return l
}

// goal states limits in seconds and credits.
func (l limits) goal(objective ga.Objective) ga.Goal {
	goal := ga.Goal{Objective: objective, Deadline: math.Inf(1), Budget: math.Inf(1)}
	if l.time != noDeadline {
		goal.Deadline = max(l.time, time.Nanosecond).Seconds()
	}
	if l.money != noBudget {
		goal.Budget = max(l.money, 0).Float()
	}
	return goal
}

func (s Snapshot) limits() limits {
	l := limits{noDeadline, noBudget}
	if !s.Deadline.IsZero() {
		l.time = s.Deadline.Sub(s.Now)
	}
	if s.Capped {
		l.money = s.Free + s.Returning
		for _, work := range s.Stages {
			for _, lease := range work.Leases {
				l.money += lease.Held
			}
		}
	}
	return l
}

// margin is how far reality may depart from a plan.
type margin struct {
	// share is the part by which all tasks together may be longer.
	share float64
	// lastTask is what the last task may add, and a lease bought again for it.
	lastTask time.Duration
	// overrun is how long tasks have run that should have ended long ago.
	overrun time.Duration
	// wait comes before the first task, and so cannot stretch with them.
	wait time.Duration
	// reserve is kept before a promised deadline, for queues. It does not shrink as the deadline nears.
	reserve time.Duration
	// hopeful goes for the deadline while the money may yet do.
	hopeful bool
}

// reserve is a part of all the time that a promise has had, where sites have users of their own.
func (s Snapshot) reserve() time.Duration {
	const share = 0.25
	if !s.promising() || !slices.ContainsFunc(s.Sites, func(site Site) bool { return slices.ContainsFunc(site.Clusters, Cluster.Contested) }) {
		return 0
	}
	return scale(min(s.Deadline.Sub(s.Submitted), s.Deadline.Sub(s.NotBefore), 8*time.Hour), share)
}

func (p *planner) margin() margin {
	var spread, restart time.Duration
	for _, k := range p.kinds {
		task := taskTime{expected: k.Expected, upper: k.Upper}
		spread = max(spread, k.Upper-k.Expected, scale(p.scatter(task), slowestOf(k.members.Len())))
	}
	for _, pl := range p.pools {
		restart = max(restart, pl.StartDelay)
	}
	return margin{share: p.excess(), lastTask: spread + restart, overrun: p.overrun, reserve: p.reserve(), hopeful: p.promising() && p.Running && p.Trust.learned()}
}

// less gives limits that would still be kept if the tasks ran to their upper bound.
func (l limits) less(m margin) limits {
	factor := 1 / (1 + m.share)
	if l.time != noDeadline {
		work := l.time - m.wait
		l.time = m.wait + min(scale(max(work-min(m.lastTask, work/4)-2*m.overrun, 0), factor), max(work-m.reserve-min(m.lastTask, 2*m.reserve), work/3))
	}
	if m.reserve > 0 {
		factor /= 1 + contestUpsets
	}
	if l.money != noBudget {
		l.money = units.Credits(float64(l.money) * factor)
	}
	return l
}

// around gives the deadline that leaves a time once the margin is taken off.
func (m margin) around(end time.Duration) time.Duration {
	stretched := scale(end, 1+m.share)
	return stretched + min(m.lastTask, stretched/3)
}

// choose gives the best schedule that keeps the limits, with as much margin as
// they allow. If none does, it gives the one that gets the most work done.
func choose(from solver, optimize api.Objective, hard limits) (schedule, error) {
	m := from.margin()
	safe, hoped := hard.less(m), hard
	if m.hopeful && hard.money != noBudget {
		hoped.money = fromCredits(hard.money.Float() * (1 + m.share))
	}
	tight := limits{safe.time, safe.money + (hard.money-safe.money)/2}
	halfway := min(safe.time+m.reserve/2, hard.time)
	type try struct {
		objective   ga.Objective
		aim, accept limits
	}
	// Tries that differ only in what they accept share one solution.
	solved := map[try]schedule{}
	for _, t := range []try{
		{ga.Objective(optimize), safe, safe},
		{ga.Cost, limits{safe.time, noBudget}, tight},
		// Money that buys the whole reserve of time may be missed at the end.
		{ga.Cost, limits{halfway, noBudget}, limits{halfway, safe.money}},
		{ga.Time, limits{noDeadline, safe.money}, hard},
		{ga.Cost, limits{hard.time, noBudget}, hoped},
		{ga.Time, limits{noDeadline, hard.money}, hard},
		// The deadline is lost: be as little late as the money safely allows.
		{ga.Time, limits{noDeadline, safe.money}, limits{noDeadline, hard.money}},
	} {
		problem := try{objective: t.objective, aim: t.aim}
		s, known := solved[problem]
		if !known {
			var err error
			if s, err = from.solve(t.objective, t.aim); err != nil {
				return s, err
			}
		}
		solved[problem] = s
		if t.accept.keptBy(s) {
			return s, nil
		}
	}
	return from.solve(ga.Cost, limits{noDeadline, noBudget})
}

// delayed is a solver whose schedules start only after a wait.
type delayed struct {
	solver
	wait time.Duration
}

func (d delayed) solve(objective ga.Objective, l limits) (schedule, error) {
	s, err := d.solver.solve(objective, l.after(d.wait))
	return s.later(d.wait), err
}

func (d delayed) margin() margin {
	m := d.solver.margin()
	m.wait = d.wait
	return m
}

func (d delayed) front() ([]schedule, error) {
	front, err := d.solver.front()
	for i := range front {
		front[i] = front[i].later(d.wait)
	}
	return front, err
}

// cheapestInItsTime is the goal that each plan of a front is held against.
func cheapestInItsTime() ga.Goal { return limits{noDeadline, noBudget}.goal(ga.Cost) }
