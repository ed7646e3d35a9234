package planning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/predict"
)

// Quote prices an application that has no leases yet. One that no cluster can
// take gives an *api.Error that says why.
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

func price(snapshot Snapshot, inFull bool) (api.Quote, error) {
	cheaperIn, err := snapshot.cheaperStart()
	if err != nil {
		return api.Quote{}, err
	}
	wait, hard := max(snapshot.wait(), cheaperIn), snapshot.limits()
	g := newGraph(snapshot.after(wait))
	quote := api.Quote{Feasible: true, Deadline: g.Deadline, Optimize: g.Optimize, Plans: []api.Plan{}}
	if cheaperIn > 0 {
		quote.CheaperAt = g.Now
	}
	for _, m := range g.stages {
		if refusal := m[0].refusal(); refusal != nil {
			refusal.Message = aboutStage(m[0].Name, refusal.Message)
			return api.Quote{}, refusal
		}
		quote.Tasks, quote.Unusable = quote.Tasks+m[0].Unfinished.Len(), append(quote.Unusable, ofStage(m[0].Name, m[0].unusable)...)
		if warning := m[0].memoryWarning(); warning != "" {
			quote.Warnings = append(quote.Warnings, aboutStage(m[0].Name, warning))
		}
	}
	quote.Basis, quote.Note = g.basis()
	if g.unknown != nil {
		if g.unknown.pilot().OutOfBudget {
			quote.Feasible = false
			quote.Reason = fmt.Sprintf("a budget of %s cannot pay for the start of a lease on any cluster; raise the budget", g.Free) + g.grantAdvice()
			return quote, nil
		}
		if err := snapshot.admitKnownStages(&quote, g); err != nil || !quote.Feasible || !snapshot.promising() {
			return quote, err
		}
		quote.Admission = api.OnTrial
		return quote, nil
	}
	from := delayed{g.solver(), wait}
	// Outlines are a little hopeful, which only a broker that wants a margin can afford.
	if !inFull && snapshot.promising() && len(g.stages) > 1 {
		from.solver = g
	}
	chosen, err := choose(from, g.Optimize, hard)
	if err != nil {
		return api.Quote{}, err
	}
	var front []schedule
	if inFull {
		front, err = from.front()
	} else if hard.time != noDeadline {
		front = []schedule{{}}
		front[0], err = from.solve(ga.Time, limits{noDeadline, hard.less(from.margin()).money})
	}
	quote.Feasible, quote.Plans = hard.keptBy(chosen), snapshot.plansAround(chosen, front)
	g.judge(&quote, hard, append(front, chosen))
	if err != nil || quote.Feasible || !inFull {
		return quote, err
	}
	return quote, snapshot.advise(&quote, from)
}

// admitKnownStages refuses an application whose known stages alone miss a limit.
func (s Snapshot) admitKnownStages(quote *api.Quote, g *graph) error {
	if !slices.ContainsFunc(g.stages, func(m molds) bool { return m[0].known() }) {
		return nil
	}
	s.Stages = slices.Clone(s.Stages)
	for i, m := range g.stages {
		if !m[0].known() {
			s.Stages[i].Evidence.Estimate = leastTime
		}
	}
	from := delayed{newGraph(s.after(s.wait())).solver(), s.wait()}
	least, err := choose(from, s.Optimize, s.limits())
	quote.Feasible = s.limits().keptBy(least)
	if err != nil || quote.Feasible {
		return err
	}
	err = s.advise(quote, from)
	quote.Reason += fmt.Sprintf(", if stage %s, of which nothing is known, took no time", g.unknown.Name)
	return err
}

// plansAround gives the chosen plan among those of the front, cheapest first.
func (s Snapshot) plansAround(chosen schedule, front []schedule) []api.Plan {
	byCost := func(a, b api.Plan) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Duration, b.Duration))
	}
	mine := chosen.describe(s.limits(), s.Shared)
	mine.Chosen = mine.WithinLimits
	var candidates, plans []api.Plan
	for _, other := range front {
		candidates = append(candidates, other.describe(s.limits(), s.Shared))
	}
	for _, plan := range slices.SortedStableFunc(slices.Values(candidates), byCost) {
		beats := func(other api.Plan) bool { return other.Cost <= plan.Cost && other.Duration <= plan.Duration }
		if !beats(mine) && !slices.ContainsFunc(plans, beats) {
			plans = append(plans, plan)
		}
	}
	return slices.SortedStableFunc(slices.Values(append(spaced(plans, frontPoints), mine)), byCost)
}

// refusal explains why some task can run nowhere, if that is so.
func (p *planner) refusal() *api.Error {
	if len(p.pools) == 0 && len(p.unusable) > 0 {
		return &api.Error{Code: api.CodeInvalid, Message: p.whyUnsupplied()}
	}
	for _, times := range p.times {
		if len(times) == 0 || slices.ContainsFunc(times, func(t taskTime) bool { return t.fits }) {
			continue
		}
		var verdicts []api.Verdict
		for i, pl := range p.pools {
			verdicts = append(verdicts, pl.verdict(pl.tooShortFor(times[i].expected)))
		}
		return &api.Error{Code: api.CodeInvalid, Message: "a task is longer than any lease on sale: " +
			listVerdicts(verdicts) + ". Split the work into shorter tasks, or correct the estimate"}
	}
	supplied := slices.ContainsFunc(p.pools, func(pl *pool) bool { return len(pl.groups) > 0 })
	if !supplied || len(p.kinds) > 0 && p.placeable() < p.Unstarted.Len() {
		return &api.Error{Code: api.CodeUnavailable, Message: p.whyUnsupplied()}
	}
	return nil
}
