package planning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// ration is how much of a plan may be acted on now.
type ration struct {
	// slots may work whatever the risk. More may while risk, the money that they could lose, lasts.
	slots int
	risk  credits
	// maxSlots and tasks are hard limits.
	maxSlots, tasks int
	// reason says why the rest is held back.
	reason string
}

// rationOf limits the money at risk: while the belief is wide, the first tasks are the sample.
// And where the money will not do for all the tasks, it starts only those that it can pay to their end.
func (g *graph) rationOf(plan *stagePlan, money credits) ration {
	p := plan.by
	unstarted := p.Unstarted.Len()
	r := ration{
		slots: max(p.Unfinished.Len()/20, min(4, divideUp(p.Unfinished.Len(), 5))), risk: g.Policy.RiskShare * g.limits.money, maxSlots: math.MaxInt, tasks: unstarted,
		reason: "the tasks' times are in doubt, so few cores are bought until more is known",
	}
	// A sample costs the time of one task. With only a few such times until the deadline, that is too much.
	const fewRounds = 5
	first := plan.loads[0]
	if !g.Sampling && g.limits.time < fewRounds*first.task {
		r.risk = math.Inf(1)
	}
	if p.unknown {
		r.risk, r.maxSlots = 0, p.unknownWidth()
		r.reason = "nothing is known of these tasks yet; the first few are measured before the rest are planned"
		if !g.Capped {
			r.slots = r.maxSlots
		}
	}
	if g.Sampling {
		r.slots, r.risk = max(int(min(float64(p.Unfinished.Len()/20), money/2/(first.running/float64(first.tasks)+1e-12))), 1), min(r.risk, money/2)
	}
	if p.MayStart >= 0 {
		r.tasks, r.reason = p.MayStart, "a sample of its tasks is being measured"
	}
	cost := plan.cost() - p.runningCost
	if p.guessed() {
		cost *= p.level(g.Policy.FairChance)
	}
	if left := money - p.runningCost; !p.unknown && cost > left*(1+min(p.doubt, g.Policy.LastingDoubt)) {
		r.tasks = min(r.tasks, max(int(float64(unstarted)*left/cost), 0))
		if len(p.running) == 0 && p.MayStart != 0 {
			r.tasks = max(r.tasks, 1)
		}
		// The last tasks run on ever fewer slots, so that the money does not end in the middle of many.
		r.maxSlots = min(r.maxSlots, divideUp(r.tasks, 2))
		if !g.Sampling {
			r.reason = "the money left will not pay for all the tasks, so only those start that it should see to their end"
		}
	}
	return r
}

// unknownWidth is how many slots tasks of unknown length may have. It starts at one node, and grows as they prove long.
func (p *planner) unknownWidth() int {
	const few, growthPeriod = 4, 2
	width, ran := few, 0.0
	for _, pl := range p.pools {
		if pl.workPrice() == p.leastWorkPrice {
			width = max(width, pl.packed)
		}
	}
	for _, task := range p.running {
		ran = max(ran, task.ran)
	}
	if p.Optimize != api.OptimizeCost {
		width *= 1 + int(ran/growthPeriod)
	}
	// A task that has run for some time is expected to run as long again.
	return max(width, int(math.Ceil(float64(p.Unfinished.Len())/max(math.Floor(p.timeLeft/(2*ran)), 1))))
}

// riskFactor is the part of its expected cost that a task may lose by being longer. On a guess, all that it costs may be lost.
func (p *planner) riskFactor() float64 {
	if p.guessed() {
		return p.level(0.97)
	}
	return p.level(0.97) - 1
}

// apply keeps as many of the drafts as a ration allows: those that run first, and then the cheapest that can start soon.
func (p *planner) apply(r ration, drafts []draft) (kept []draft, reason string) {
	const soon = time.Minute
	wait := func(d draft) time.Duration {
		if d.state == started {
			return 0
		}
		return max(d.ready, soon)
	}
	slices.SortStableFunc(drafts, func(a, b draft) int {
		return cmp.Or(cmp.Compare(wait(a), wait(b)), cmp.Compare(p.pools[a.pool].workPrice(), p.pools[b.pool].workPrice()))
	})
	factor := p.riskFactor()
	for _, task := range p.running {
		r.risk -= factor * task.expected * task.price
	}
	// used counts the slots that get tasks, and busy those that work at all.
	used, busy, planned := 0, len(p.running), 0
	for _, d := range drafts {
		allowed := min(d.slots, r.maxSlots-used, r.tasks-used)
		risk := factor * d.longestTask.expected.Seconds() * perSecond(p.pools[d.pool].packedRate)
		if d.state != started && risk > 0 {
			allowed = min(allowed, max(int(min(max(r.risk/risk, 0), float64(d.slots))), r.slots-busy))
		}
		if d.state != started && p.unknown {
			allowed = min(allowed, r.maxSlots-busy)
		}
		if allowed < d.slots {
			reason = r.reason
		}
		if allowed <= 0 {
			continue
		}
		if d.state == vacant {
			d = d.scaled(allowed, d.slots)
			d.slots = allowed
		}
		if d.state != started {
			busy, r.risk = busy+d.slots, r.risk-risk*float64(d.slots)
		}
		used, planned, kept = used+d.slots, planned+d.tasks(), append(kept, d)
		busy = max(busy, used)
	}
	if planned > r.tasks {
		for i := range kept {
			kept[i] = kept[i].scaled(r.tasks, planned)
		}
	}
	return kept, reason
}

// scaled gives a draft with a part of its tasks, rounded up.
func (d draft) scaled(part, whole int) draft {
	d.counts = slices.Clone(d.counts)
	for k, count := range d.counts {
		d.counts[k] = divideUp(count*part, whole)
	}
	return d
}
