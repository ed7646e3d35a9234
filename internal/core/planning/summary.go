package planning

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// summary is what a quote shows of a schedule. Its times count from the snapshot.
type summary struct {
	cost, upperCost units.Credits
	// slowStarts is what it would cost more if its leases were slow to start.
	slowStarts    units.Credits
	end, upperEnd time.Duration
	byPool        []api.PlanShare
	ranks         int
	quality
}

// quality compares a plan with a lower bound on every plan, in what its goal makes least.
type quality struct {
	measure      api.Objective
	value, bound float64
}

// qualityOf reads a planner's bound, which is on the other measure when a plan misses the limit of its goal.
func qualityOf(goal ga.Goal, cost, makespan, bound, gap float64) quality {
	const rounding = 1 + 1e-9
	if goal.Objective == ga.Time && cost <= goal.Budget*rounding || goal.Objective != ga.Time && makespan > goal.Deadline*rounding {
		return quality{api.OptimizeTime, bound * (1 + gap), bound}
	}
	return quality{api.OptimizeCost, bound * (1 + gap), bound}
}

// of holds other leases against the same bound.
func (q quality) of(s summary) quality {
	if q.value = s.cost.Float(); q.measure == api.OptimizeTime {
		q.value = s.end.Seconds()
	}
	return q
}

func (q quality) gap() float64 {
	if q.bound <= 0 {
		return 0
	}
	return max(q.value/q.bound-1, 0)
}

func (s schedule) later(wait time.Duration) schedule {
	s.end, s.upperEnd = s.end+wait, s.upperEnd+wait
	return s
}

// addCredits keeps a sum in a range where further sums are safe.
func addCredits(a, b units.Credits) units.Credits {
	return min(a+min(b, units.MaxCredits), 2*units.MaxCredits)
}

func fromCredits(amount float64) units.Credits {
	return units.Credits(min(amount, units.MaxCredits.Float()) * float64(units.Credit))
}

func (s summary) describe(l limits) api.Plan {
	plan := api.Plan{
		Cost: s.cost, CostUpper: s.upperCost,
		Duration: units.Seconds(s.end.Round(time.Millisecond)), DurationUpper: units.Seconds(s.upperEnd.Round(time.Millisecond)),
		Budget: s.budget(), Deadline: units.Seconds(s.deadline()), Gap: s.gap(), GapIn: s.measure, Ranks: s.ranks,
		WithinLimits: s.end <= l.time && s.cost <= l.money,
	}
	for _, share := range s.byPool {
		if share.Tasks > 0 {
			plan.Clusters = append(plan.Clusters, share)
		}
	}
	return plan
}

// One part in slack is added to a limit that is to buy a plan: a run with none misses it by a hair.
const slack = 25

// budget is one that buys the schedule, to three digits.
func (s summary) budget() units.Credits {
	amount, step := s.cost+s.cost/slack+s.slowStarts, units.MicroCredit
	for amount/step >= 1000 {
		step *= 10
	}
	return (amount + step - 1) / step * step
}

// deadline is one that buys the schedule, rounded up to a figure that is printed exactly.
func (s summary) deadline() time.Duration {
	d, step := s.end+s.end/slack, time.Second
	switch {
	case d >= 24*time.Hour:
		step = time.Hour
	case d >= time.Hour:
		step = time.Minute
	}
	return (d + step - 1) / step * step
}
