package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// promiseChance is the chance of keeping both limits that a promise needs.
	promiseChance = 0.9
	// TrialChance is that which ends a trial. It is higher, as a trial is looked at many times.
	TrialChance = 0.95
	// warningChance is that under which a user is warned, and sureChance that which needs no second look.
	warningChance, sureChance = 0.7, 0.97
)

// Outlook is what is left to go. The lower and upper figures should hold nine times in ten.
type Outlook struct {
	Cost, CostLower, CostUpper units.Credits
	End, EndLower, EndUpper    time.Duration
	// The rest is set only with a deadline. Chance is that of keeping both limits, on the plan that has the best.
	Chance float64
	// Promisable says that a plan which the money should pay for has enough chance of ending in time.
	Promisable bool
	// Remedy is set when Chance is low.
	Remedy *Remedy
}

// Remedy has the money and the time that would each restore a good chance. One that would not is zero.
type Remedy struct {
	Money units.Credits
	Time  time.Duration
}

func (s summary) outlook() *Outlook {
	return &Outlook{
		Cost: s.cost, CostLower: min(s.costAt(-z95), s.cost), CostUpper: max(s.costAt(z95), s.cost),
		End: s.end + s.risk.tail, EndLower: min(s.endAt(-z95), s.end), EndUpper: max(s.endAt(z95), s.end+s.risk.tail),
	}
}

// weigh takes in the chances of other schedules, which the broker could turn to.
func (o *Outlook) weigh(l limits, schedules ...schedule) {
	for _, s := range schedules {
		o.Chance = max(o.Chance, s.chance(l))
	}
	o.Promisable = o.Promisable || slices.ContainsFunc(schedules, func(s schedule) bool {
		return s.costAt(0) <= l.money && s.chanceInTime(l) >= promiseChance
	})
}

// foresee gives the outlook of a chosen schedule, and looks as far for better chances as it must.
func foresee(from solver, chosen schedule, l limits) (*Outlook, error) {
	o := chosen.outlook()
	if l.time == noDeadline {
		return o, nil
	}
	// Later plans use the time that there is, as soon as that is cheaper; or end sooner, if cheap cores fall free.
	if m := from.margin(); m.reserve > 0 && chosen.end < l.time {
		o.EndLower, o.EndUpper = min(o.EndLower, chosen.wait+(chosen.end-chosen.wait)/2), max(o.EndUpper, l.time-m.reserve/4)
	}
	o.weigh(l, chosen)
	if o.Chance >= sureChance {
		return o, nil
	}
	safe := l.less(from.margin())
	quickest, err := from.solve(ga.Time, limits{noDeadline, safe.money})
	o.weigh(l, quickest)
	if err != nil || o.Chance >= TrialChance {
		return o, err
	}
	timely, err := from.solve(ga.Cost, limits{safe.time, noBudget})
	o.weigh(l, timely)
	if err != nil || o.Chance >= warningChance {
		return o, err
	}
	o.Remedy = &Remedy{}
	if needed := roundUpCredits(timely.costAt(z95)); needed > l.money && timely.chanceInTime(l) >= warningChance {
		o.Remedy.Money = needed - l.money
	}
	if needed := quickest.endAt(z95); needed > l.time && quickest.chance(limits{noDeadline, l.money}) >= warningChance {
		o.Remedy.Time = needed - l.time
	}
	return o, nil
}
