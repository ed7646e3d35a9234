package planning

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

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

func (p *planner) limits() limits {
	l := limits{noDeadline, noBudget}
	if !p.Deadline.IsZero() {
		l.time = p.Deadline.Sub(p.Now)
	}
	if p.Capped {
		l.money = p.Free
		for _, lease := range p.Leases {
			l.money += lease.Rate.Cost(lease.Left)
		}
	}
	return l
}

// withMargin gives limits that would still be kept if the tasks ran to their upper bound.
func (p *planner) withMargin(l limits) limits {
	factor := 1 / (1 + p.model.Margin())
	if l.time != noDeadline {
		var lastTask, restart time.Duration
		for _, k := range p.kinds {
			lastTask = max(lastTask, k.Upper-k.Expected)
		}
		for _, pl := range p.pools {
			restart = max(restart, pl.StartDelay)
		}
		l.time = scale(max(l.time-min(lastTask+restart, l.time/4)-2*p.overrun, 0), factor)
	}
	if l.money != noBudget {
		l.money = units.Credits(float64(l.money) * factor)
	}
	return l
}

// choose gives the best schedule that keeps the limits, with as much margin as
// they allow. If none does, it gives the one that gets the most work done.
func (p *planner) choose() (schedule, error) {
	hard := p.limits()
	safe := p.withMargin(hard)
	objective := map[api.Objective]ga.Objective{
		api.OptimizeCost: ga.Cost, api.OptimizeTime: ga.Time, api.OptimizeBalanced: ga.Balanced,
	}[p.Optimize]
	for _, try := range []struct {
		objective   ga.Objective
		aim, accept limits
	}{
		{objective, safe, safe},
		{ga.Time, limits{noDeadline, safe.money}, hard},
		{ga.Cost, limits{hard.time, noBudget}, hard},
		{ga.Time, limits{noDeadline, hard.money}, hard},
		// The deadline is lost: be as little late as the money safely allows.
		{ga.Time, limits{noDeadline, safe.money}, limits{noDeadline, hard.money}},
	} {
		if s, err := p.solve(try.objective, try.aim); err != nil || try.accept.keptBy(s) {
			return s, err
		}
	}
	return p.solve(ga.Cost, limits{noDeadline, noBudget})
}

// solve has ga place the tasks, and cuts its plan into leases.
func (p *planner) solve(objective ga.Objective, l limits) (schedule, error) {
	if p.placeable() == 0 {
		return p.cut(nil), nil
	}
	goal := ga.Goal{Objective: objective, Deadline: math.Inf(1), Budget: math.Inf(1)}
	if l.time != noDeadline {
		goal.Deadline = max(l.time, time.Nanosecond).Seconds()
	}
	if l.money != noBudget {
		goal.Budget = l.money.Float()
	}
	problem := p.problem()
	for tries := 1; ; tries++ {
		plan, err := ga.Solve(problem, goal, ga.Options{Algorithm: p.Algorithm})
		if err != nil {
			return schedule{}, err
		}
		s := p.cut(plan.Lanes)
		if s.cost <= l.money || !plan.Feasible || tries == 4 {
			return s, nil
		}
		// Leases cost more than their tasks: slots idle, and running tasks are not in the plan.
		goal.Budget = max(plan.Cost-(s.cost-l.money).Float()*float64(tries), 0)
	}
}

// problem states the placement in seconds and credits.
func (p *planner) problem() ga.Problem {
	var problem ga.Problem
	for _, pl := range p.pools {
		pool := ga.Pool{Price: units.Credits(pl.slotRate).Float() / time.Hour.Seconds()}
		for _, g := range pl.groups {
			slots := ga.Slots{Count: g.slots(), Ready: g.ready.Seconds()}
			if g.lease == noLease || !p.Leases[g.lease].Started {
				slots.Startup = pl.startup().Seconds()
			}
			pool.Slots = append(pool.Slots, slots)
		}
		problem.Pools = append(problem.Pools, pool)
	}
	for k := range p.kinds {
		var placed ga.Kind
		if p.supplied(k) {
			placed.Tasks = p.kinds[k].unstarted
		}
		for i, pl := range p.pools {
			seconds := math.Inf(1)
			if task := p.times[k][i]; task.fits {
				seconds = (task.expected + pl.restarts(task, pl.StartDelay)).Seconds()
			}
			placed.Times = append(placed.Times, seconds)
		}
		problem.Kinds = append(problem.Kinds, placed)
	}
	return problem
}
