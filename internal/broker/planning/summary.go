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
	slowStarts units.Credits
	// wait is the part of end before it may start.
	wait, end, upperEnd time.Duration
	risk                risk
	byPool              []api.PlanShare
	ranks               int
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
	q.value = s.cost.Float()
	if q.measure == api.OptimizeTime {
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
	s.wait, s.end, s.upperEnd = s.wait+wait, s.end+wait, s.upperEnd+wait
	return s
}

// addCredits keeps a sum in a range where further sums are safe.
func addCredits(a, b units.Credits) units.Credits {
	return min(a+min(b, units.MaxCredits), 2*units.MaxCredits)
}

func fromCredits(amount float64) units.Credits {
	return units.Credits(min(amount, units.MaxCredits.Float()) * float64(units.Credit))
}

func (s summary) describe(l limits, promising bool) api.Plan {
	outlook := s.outlook()
	seconds := func(d time.Duration) units.Seconds { return units.Seconds(d.Round(time.Millisecond)) }
	plan := api.Plan{
		Cost: s.cost, CostLower: outlook.CostLower, CostUpper: max(s.upperCost, outlook.CostUpper),
		Duration: seconds(s.end), DurationLower: seconds(outlook.EndLower), DurationUpper: seconds(max(s.upperEnd, outlook.EndUpper)),
		Budget: s.budget(promising), Deadline: units.Seconds(s.deadline(promising)), Gap: s.gap(), GapIn: s.measure, Ranks: s.ranks,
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

// budget is one that buys the schedule.
func (s summary) budget(promising bool) units.Credits {
	cost := s.cost
	if promising {
		cost = max(cost, s.costAt(0))
	}
	return roundUpCredits(cost + cost/slack + s.slowStarts)
}

// roundUpCredits keeps three digits.
func roundUpCredits(amount units.Credits) units.Credits {
	step := units.MicroCredit
	for amount/step >= 1000 {
		step *= 10
	}
	return (amount + step - 1) / step * step
}

// deadline is one that buys the schedule, rounded up to a figure that is printed exactly.
// A broker that promises needs more to spare.
func (s summary) deadline(promising bool) time.Duration {
	end := s.end
	if promising {
		end = max(end, s.endAt(z90))
	}
	d, step := end+end/slack, time.Second
	switch {
	case d >= 24*time.Hour:
		step = time.Hour
	case d >= time.Hour:
		step = time.Minute
	}
	return (d + step - 1) / step * step
}
