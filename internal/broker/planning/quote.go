package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// mostRows is how many plans a quote shows, besides the chosen one.
const mostRows = 7

// leastSaving is the share of the cost that a slower plan must save to get a row.
const leastSaving = 0.01

// Quote prices what is left of an application. One that no cluster can take gives an *api.Error that says why.
func Quote(snapshot Snapshot) (api.Quote, error) {
	quote, err := price(snapshot.withoutSimilar(), true)
	if err != nil || !quote.Feasible || quote.Basis != api.BasisUnknown {
		return quote, err
	}
	if rough, err := price(snapshot, true); err == nil && rough.Basis == api.BasisSimilar {
		quote.Basis, quote.Note, quote.Plans = rough.Basis, rough.Note, rough.Plans
	}
	return quote, nil
}

// Admit is Quote for a submission. Unless it refuses, it spares the plans that only a person would choose among.
func Admit(snapshot Snapshot) (api.Quote, error) {
	if quote, err := price(snapshot.withoutSimilar(), false); err != nil || quote.Feasible {
		return quote, err
	}
	return Quote(snapshot)
}

// withoutSimilar leaves out what other programs did. That gives an idea, but no ground to refuse or to buy on.
func (s Snapshot) withoutSimilar() Snapshot {
	s.Stages = slices.Clone(s.Stages)
	for i := range s.Stages {
		s.Stages[i].Evidence.Earlier, s.Stages[i].Evidence.Similar = nil, predict.Prediction{}
	}
	return s
}

func price(snapshot Snapshot, withFront bool) (api.Quote, error) {
	if snapshot.open() {
		return snapshot.quoteOpen(), nil
	}
	if snapshot.interactive() {
		return snapshot.quoteInteractive()
	}
	g, chosen, err := snapshot.choose()
	if err != nil {
		return api.Quote{}, err
	}
	quote := api.Quote{Feasible: true, Deadline: g.Deadline, Optimize: g.Optimize, SiteBudgets: g.SiteBudgets, Plans: []api.Plan{}}
	if g.wait > snapshot.wait().Seconds() {
		quote.CheaperAt = g.Now
	}
	for _, options := range g.options {
		p := options[0]
		if refusal := p.refusal(); refusal != nil {
			refusal.Message = p.about(refusal.Message)
			return api.Quote{}, refusal
		}
		quote.Tasks, quote.Unusable = quote.Tasks+p.Unfinished.Len(), append(quote.Unusable, ofStage(p.StageSnapshot, slices.Concat(p.failing, p.unusable))...)
		// The most that any past task used says nothing of one group.
		if warning := p.memoryWarning(); warning != "" && p.Which == "" {
			quote.Warnings = append(quote.Warnings, aboutStage(p.Name, warning))
		}
	}
	quote.Basis, quote.Note = g.basis()
	if g.unknown() != nil {
		return quote, snapshot.admitKnownStages(&quote, g)
	}
	if err := g.admit(&quote, chosen); err != nil {
		return quote, err
	}
	var others []*plan
	if withFront {
		others, err = g.front()
	}
	quote.Plans = g.rows(chosen, others, quote.Feasible)
	return quote, err
}

// rows gives the chosen plan among others, cheapest first. None is beaten by another in both cost and time.
func (g *graph) rows(chosen *plan, others []*plan, feasible bool) []api.Plan {
	mine := g.row(chosen)
	all := []api.Plan{mine}
	for _, pl := range others {
		all = append(all, g.row(pl))
	}
	slices.SortStableFunc(all, func(a, b api.Plan) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Duration, b.Duration))
	})
	var front []api.Plan
	for _, row := range all {
		if len(front) == 0 || row.Duration < front[len(front)-1].Duration {
			front = append(front, row)
		}
	}
	// If a row beats the chosen plan, it is the same plan but for a margin, and stands for it.
	at := slices.IndexFunc(front, func(row api.Plan) bool { return row.Cost <= mine.Cost && row.Duration <= mine.Duration })
	front, at = worthTheWait(front, at)
	mine = front[at]
	mine.Chosen = feasible
	front = spaced(slices.Delete(front, at, at+1), mostRows)
	at, _ = slices.BinarySearchFunc(front, mine, func(a, b api.Plan) int { return cmp.Compare(a.Cost, b.Cost) })
	return slices.Insert(front, at, mine)
}

// worthTheWait drops the rows that are slower than another for next to no saving, as at equal prices, where only the
// leases' start-up costs differ. The chosen row stays, and it gives that row's new index.
func worthTheWait(front []api.Plan, chosen int) (kept []api.Plan, at int) {
	for i, row := range slices.Backward(front) {
		if len(kept) > 0 && i != chosen {
			faster := kept[0]
			if row.Cost.Float() > (1-leastSaving)*faster.Cost.Float() && (faster.WithinLimits || !row.WithinLimits) {
				continue
			}
		}
		kept = slices.Insert(kept, 0, row)
		if i < chosen {
			at++
		}
	}
	return kept, at
}

// flags gives the limits that buy a plan, with what has been spent, as they are printed.
func (g *graph) flags(pl *plan) (units.Credits, time.Duration) {
	f := pl.play(full)
	return g.budgetFor(f.cost.quantile(g.Policy.FlagsChance)), roundUpTime(f.end.quantile(g.Policy.FlagsChance))
}

// budgetFor gives the budget that leaves some money to spend. It is never above what the sites' caps allow.
func (g *graph) budgetFor(money credits) units.Credits {
	budget := roundUpCredits(g.Spent + fromCredits(min(money, g.reach())))
	if len(g.SiteBudgets) > 0 {
		return min(budget, g.SiteBudgets.Total())
	}
	return budget
}

func (g *graph) row(pl *plan) api.Plan {
	o := outlookOf(pl, pl.play(full))
	budget, deadline := g.flags(pl)
	seconds := func(d time.Duration) units.Seconds { return units.Seconds(d.Round(time.Millisecond)) }
	row := api.Plan{
		Cost: g.Spent + o.Cost, CostLower: g.Spent + o.CostLower, CostUpper: g.Spent + o.CostUpper,
		Duration: seconds(o.End), DurationLower: seconds(o.EndLower), DurationUpper: seconds(o.EndUpper),
		Budget: budget, Deadline: units.Seconds(deadline), Gap: pl.gap, GapIn: api.OptimizeCost,
		WithinLimits: pl.cost() <= g.limits.money && pl.usualEnd() <= g.limits.time && !pl.pastCap(), PastCap: pl.pastCap(),
		PastDeadline: pl.usualEnd() > g.limits.time,
	}
	row.Chance, _ = pl.play(full).chances(limits{deadline.Seconds(), (budget - g.Spent).Float()})
	if raised, chance := g.capsToBuy(pl, deadline.Seconds()); chance > row.Chance {
		row.SiteBudgets, row.Budget, row.Chance = raised, raised.Total(), chance
	}
	if pl.aim.objective == ga.Time && pl.cost() <= pl.aim.money || pl.end() > pl.aim.time {
		row.GapIn = api.OptimizeTime
	}
	if spread := pl.stages[0].by.Stage.Spread; len(pl.stages) == 1 && spread.MaxRanks > 0 {
		row.Ranks = spread.Ranks
	}
	for _, stage := range pl.stages {
		for _, l := range stage.loads {
			pool := stage.by.pools[l.pool]
			at := slices.IndexFunc(row.Clusters, func(s api.PlanShare) bool { return s.Site == pool.site && s.Cluster == pool.Offer.Cluster })
			if at < 0 {
				at, row.Clusters = len(row.Clusters), append(row.Clusters, api.PlanShare{Site: pool.site, Cluster: pool.Offer.Cluster})
			}
			share, cores := &row.Clusters[at], pool.cores(l.width)*l.slots/l.width
			share.Tasks, share.Cores, share.Cost = share.Tasks+l.tasks, max(share.Cores, cores), share.Cost+fromCredits(l.running+l.startups)
		}
	}
	return row
}

// refusal explains why some task can run nowhere, if that is so.
func (p *planner) refusal() *api.Error {
	if len(p.pools)+len(p.failing) == 0 && len(p.unusable) > 0 {
		return &api.Error{Code: api.CodeInvalid, Message: p.whyNoCluster()}
	}
	if p.tooLong && len(p.pools) > 0 && !p.unknown {
		var verdicts []api.Verdict
		for _, pl := range p.pools {
			verdicts = append(verdicts, pl.verdict(pl.tooShortFor(scale(p.kinds[0].Expected, 1/pl.speed))))
		}
		return &api.Error{Code: api.CodeInvalid, Message: "a task is longer than any lease on sale: " +
			listVerdicts(verdicts) + ". Name its checkpoint files with the key checkpoint, so that it can span leases; or split the work into shorter tasks, or correct the estimate"}
	}
	if p.placeable() < p.Unstarted.Len() {
		return &api.Error{Code: api.CodeUnavailable, Message: p.whyNoCluster()}
	}
	return nil
}
