package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// doubtFactor is how many times its prediction a doubted task gets to finish in.
// A task that is cut is paid for twice, whereas time that is not used is free.
func (p *planner) doubtFactor() float64 {
	const usual, least = 12, 3
	if p.Trust.learned() && len(p.Cut) == 0 && p.overrun == 0 {
		return min(max(math.Exp(p.Trust.Bias+2.5*p.Trust.Deviation), least), usual)
	}
	return usual
}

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
			running++
			if at >= 0 && !task.Speculative && task.For > max(scale(p.predict(task.Index).Upper, 2/p.pools[at].speed), time.Second) {
				overrunning = append(overrunning, task.For)
			}
		}
	}
	if len(overrunning) > 0 && 2*len(overrunning) >= running {
		p.overrun = slices.Min(overrunning)
	}
}

// stragglers lists the tasks that have run for twice their time and past their upper bound, once no other waits.
func (p *planner) stragglers() (tasks []int) {
	if !p.Stage.Speculate || p.Unstarted.Len() > 0 || p.model.Basis() != predict.Measured {
		return nil
	}
	// Stragglers are lower bounds, and would hide themselves by widening the bound.
	evidence := p.Evidence
	evidence.Running = nil
	finished := predict.Fit(evidence)
	for _, lease := range p.Leases {
		for _, task := range lease.Running {
			usual := finished.Predict(sweep.Values(p.Stage.Sweep, task.Index))
			if at := slices.IndexFunc(p.pools, lease.in); at >= 0 {
				speed := finished.Speed(p.pools[at].name(), p.pools[at].Speed) * p.gain
				if task.For > max(scale(max(2*usual.Expected, usual.Upper), 1/speed), time.Second) {
					tasks = append(tasks, task.Index)
				}
			}
		}
	}
	return tasks
}

// canWait reports whether there is doubt, and the deadline leaves time for a round of tasks to settle it.
func (p *planner) canWait(s schedule) bool {
	var round time.Duration
	for _, d := range slices.Concat(s.leases, s.wanted) {
		if d.tasks() > 0 {
			round = max(round, d.longestTask.least+p.pools[d.pool].StartDelay)
		}
	}
	return p.inDoubt() && s.upperEnd+round <= p.limit.time
}

// gambles reports whether a schedule's first tasks could use up half the money, should they prove as long as is feared.
func (p *planner) gambles(s schedule) bool {
	var atStake float64
	for _, d := range slices.Concat(s.leases, s.wanted) {
		if d.tasks() > 0 {
			atStake += p.rate(d.pool, d.slots).Cost(scale(d.longestTask.least, p.doubtFactor())).Float()
		}
	}
	return atStake > p.limit.money.Float()/2
}

// chooseWithCare is choose, but takes the cheapest plan while a quicker one would be a gamble.
func (m molds) chooseWithCare() (schedule, error) {
	s, err := choose(m, m[0].Optimize, m[0].limit)
	if err != nil || m[0].Optimize == api.OptimizeCost || !s.by.canWait(s) || !s.by.gambles(s) {
		return s, err
	}
	if cheapest, err := choose(m, api.OptimizeCost, m[0].limit); err != nil || cheapest.by.canWait(cheapest) {
		return cheapest, err
	}
	return s, nil
}

// cautious gives a rule for leases that are long enough for tasks in doubt, and
// the money to buy them with. In a gamble, half stays free for when more is known.
func (p *planner) cautious(s schedule, cheapest *pool, shortest lengthRule) (rule lengthRule, money units.Credits) {
	money, longest := p.Free, units.MaxDuration
	if p.gambles(s) {
		money = min(max(p.limit.money/2-p.held(), 0), p.Free)
	}
	if len(p.Leases) == 0 {
		longest = cheapest.slotRate.Time(money)
	}
	return func(d draft) time.Duration {
		return max(shortest(d), min(p.pools[d.pool].startup()+scale(d.longestTask.least, p.doubtFactor()), longest))
	}, money
}

// held is the most that the stage's open leases could still cost.
func (p *planner) held() (held units.Credits) {
	for _, lease := range p.Leases {
		held += lease.Rate.Cost(lease.Left)
	}
	return held
}
