package planning

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// unsafeRank is above the rank of every safe plan.
const unsafeRank = 1000

// unsafeScale is the weight, in the rank of a plan that is not safe, of the logarithm of its cost or its end.
const unsafeScale = 10

// tieWeight has the other measure settle near ties: it is worth about 1% of the objective to halve it.
const tieWeight = 0.015

// rank is the pacing rule. Less is better. A plan is safe if its chance reaches the
// target, and safe plans go by the objective. The others go by their chance, and by that of ending at all.
func (g *graph) rank(pl *plan) float64 {
	if pl.rank == 0 {
		pl.rank = g.computeRank(pl)
	}
	return pl.rank
}

func (g *graph) computeRank(pl *plan) float64 {
	f := pl.play(paced)
	logCost, logEnd := g.logCostAndEnd(pl)
	if chance, inBudget := f.chances(g.limits); chance >= g.Policy.TargetChance && inBudget >= g.Policy.BudgetChance {
		switch ga.Objective(g.Optimize) {
		case ga.Time:
			return logEnd + tieWeight*logCost
		case ga.Balanced:
			return logEnd + logCost
		}
		return logCost + tieWeight*logEnd
	}
	chance, inBudget := pl.play(full).chances(g.limits)
	worth := chance + g.Policy.LateWorth*min(inBudget, g.Policy.BudgetChance)
	return 2*unsafeRank - 100*worth + unsafeScale*(logCost+tieWeight*logEnd)
}

func (g *graph) logCostAndEnd(pl *plan) (logCost, logEnd float64) {
	cost := pl.cost()
	for _, stage := range pl.stages {
		for _, l := range stage.loads {
			cost += l.jobs
		}
	}
	// A free cluster must not win however slow it is.
	return math.Log(cost + g.tokenCost), math.Log(pl.play(paced).end.mean() + 1e-9)
}

// late reports whether a plan has no chance of keeping the deadline, whatever it costs.
func (g *graph) late(pl *plan) bool {
	return !g.safe(pl) && slices.Min(pl.play(full).end[:]) > g.limits.time
}

// lateRank takes the place of rank once the deadline is lost. Only money to spare buys speed:
// the plans that keep the budget as surely as a safe one go by their ends, ahead of all the others.
func (g *graph) lateRank(pl *plan) float64 {
	if _, inBudget := pl.play(full).chances(g.limits); inBudget < g.Policy.BudgetChance {
		return unsafeRank + g.rank(pl)
	}
	logCost, logEnd := g.logCostAndEnd(pl)
	return unsafeScale * (logEnd + tieWeight*logCost)
}

func (g *graph) safe(pl *plan) bool { return g.rank(pl) < unsafeRank }

// ranking is an order on plans. Less is better.
type ranking func(*plan) float64

func (rank ranking) compare(a, b *plan) int { return cmp.Compare(rank(a), rank(b)) }

// best gives the first of the plans that have been considered.
func (g *graph) best(rank ranking) *plan { return slices.MinFunc(g.considered, rank.compare) }

// consider has the algorithm make plans for some aims.
func (g *graph) consider(aims ...aim) error {
	for _, a := range aims {
		if slices.ContainsFunc(g.considered, func(pl *plan) bool { return pl.aim == a }) {
			continue
		}
		plans, err := g.plansFor(a)
		if err != nil {
			return err
		}
		g.considered = append(g.considered, plans...)
	}
	return nil
}

// choose gives the plan to buy.
func (g *graph) choose() (*plan, error) {
	objective := ga.Objective(g.Optimize)
	aims := []aim{{objective, g.limits, 0.5, true}}
	if g.limits != noLimits() {
		aims = append(aims, aim{objective, g.limits, 0.85, true}, aim{objective, g.limits, 0.98, true})
	}
	err := g.consider(aims...)
	if err == nil && !g.safe(g.best(g.rank)) {
		err = g.considerAll()
	}
	if err != nil {
		return nil, err
	}
	chosen, err := g.improve(g.rank)
	if err == nil && g.late(chosen) {
		objective = ga.Time
		if err = g.consider(aim{ga.Time, limits{math.Inf(1), g.limits.money}, 0.99, false}); err == nil {
			chosen, err = g.improve(g.lateRank)
		}
	}
	if err != nil || objective == ga.Cost {
		return chosen, err
	}
	return g.soonestLike(chosen), nil
}

// soonestLike gives a plan that ends much sooner than the chosen one for about the same cost and risk, or else that one.
// The ranks have thresholds, and where the times are in great doubt a trifling saving can put a slow plan on
// the right side of one. So can few slots, as later plans have more to correct; but at equal prices those cannot save money.
func (g *graph) soonestLike(chosen *plan) *plan {
	const muchSooner, oneDraw = 0.8, 1.5 / drawCount
	soonest, end := chosen, muchSooner*chosen.play(full).end.mean()
	chance, inBudget := chosen.play(full).chances(g.limits)
	if inBudget < g.Policy.FairChance {
		return chosen // Any more cost would leave more tasks undone.
	}
	// A saving is trifling also if it is a small part of the doubt about the cost.
	mostCost := chosen.cost() * (1 + max(g.Policy.WorthwhileGain, g.Policy.RiskShare*chosen.stages[0].by.doubt))
	for _, pl := range g.considered {
		if pl.cost() > mostCost {
			continue
		}
		f := pl.play(full)
		if ownChance, ownInBudget := f.chances(g.limits); f.end.mean() < end && ownChance > chance-oneDraw && ownInBudget > inBudget-oneDraw {
			soonest, end = pl, f.end.mean()
		}
	}
	// It stands for the chosen plan, and so counts as safe if that does.
	soonest.rank = min(g.rank(soonest), g.rank(chosen))
	return soonest
}

// considerAll adds the plans that the broker could turn to, as the tasks prove shorter or longer than believed.
func (g *graph) considerAll() error {
	aims := []aim{{ga.Cost, noLimits(), 0.5, false}}
	if !math.IsInf(g.limits.time, 1) {
		aims = append(aims, aim{ga.Time, limits{math.Inf(1), g.limits.money}, 0.9, true})
		for _, caution := range []float64{0.1, 0.35, 0.65, 0.88, 0.99} {
			aims = append(aims, aim{ga.Cost, limits{g.limits.time, math.Inf(1)}, caution, false})
		}
	}
	if !g.Running {
		// The limits may be those of a row that a quote has shown, so its plan must be among these.
		rows, err := g.front()
		if err != nil {
			return err
		}
		if !slices.Contains(g.considered, rows[0]) {
			g.considered = append(g.considered, rows...)
		}
	}
	return g.consider(aims...)
}

// front gives plans from the cheapest to the fastest, for a person to choose among.
func (g *graph) front() ([]*plan, error) {
	const between = 5
	if g.frontPlans != nil {
		return g.frontPlans, nil
	}
	fastest, err := g.plansFor(aim{ga.Time, noLimits(), 0.5, false})
	if err != nil {
		return nil, err
	}
	plans, err := g.plansFor(aim{ga.Cost, noLimits(), 0.5, false})
	if err != nil {
		return nil, err
	}
	byEnd := func(a, b *plan) int { return cmp.Compare(a.end(), b.end()) }
	first, last := slices.MinFunc(fastest, byEnd).usualEnd()-g.wait, slices.MaxFunc(plans, byEnd).usualEnd()-g.wait
	for step := 1.0; step <= between && last > first; step++ {
		more, err := g.plansFor(aim{ga.Cost, limits{g.wait + first*math.Pow(last/first, step/(between+1)), math.Inf(1)}, 0.5, false})
		if err != nil {
			return nil, err
		}
		plans = append(plans, more...)
	}
	g.frontPlans = append(plans, fastest...)
	return g.frontPlans, nil
}
