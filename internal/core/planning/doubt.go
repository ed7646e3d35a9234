package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// doubtFactor is how many times its prediction a doubted task gets to finish in.
// A task that is cut is paid for twice, whereas time that is not used is free.
const doubtFactor = 12

// inDoubt reports whether the predictions are unconfirmed, or have been proved wrong.
func (p *planner) inDoubt() bool {
	return p.model.Basis() != predict.Measured || len(p.Cut) > 0 || p.overrun > 0
}

// noteOverruns finds how long tasks have run, if most of those that run are far past their upper bound.
func (p *planner) noteOverruns() {
	var overrunning []time.Duration
	running := 0
	for _, lease := range p.Leases {
		at := slices.IndexFunc(p.pools, lease.in)
		for _, task := range lease.Running {
			if running++; at >= 0 && task.For > max(scale(p.predict(task.Index).Upper, 2/p.pools[at].speed), time.Second) {
				overrunning = append(overrunning, task.For)
			}
		}
	}
	if len(overrunning) > 0 && 2*len(overrunning) >= running {
		p.overrun = slices.Min(overrunning)
	}
}

// cautious gives a rule for long leases, and the money to buy them with: half
// stays free for when more is known. It reports false if there is no doubt, or
// if the deadline cannot wait for one round of tasks.
func (p *planner) cautious(s schedule, wanted []draft, shortest lengthRule) (rule lengthRule, money units.Credits, possible bool) {
	if len(wanted) == 0 || !p.inDoubt() {
		return nil, 0, false
	}
	first := p.pools[wanted[0].pool]
	if s.upperEnd+wanted[0].longestTask.least+first.StartDelay > p.limits().time {
		return nil, 0, false
	}
	money, longest := max(p.Free-p.limits().money/2, 0), units.MaxDuration
	if len(p.Leases) == 0 {
		longest = first.slotRate.Time(money)
	}
	return func(d draft) time.Duration {
		return max(shortest(d), min(p.pools[d.pool].startup()+scale(d.longestTask.least, doubtFactor), longest))
	}, money, true
}

// onCheapest keeps the drafts on pools that cost little more than the cheapest that could take them.
func (p *planner) onCheapest(wanted []draft) []draft {
	const littleMore = 1.25
	least := p.pools[wanted[0].pool].workPrice()
	for i, pl := range p.pools {
		if p.whyUnfit(i) == "" {
			least = min(least, pl.workPrice())
		}
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(d draft) bool { return p.pools[d.pool].workPrice() > littleMore*least })
}
