package planning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// plansBetween is how many plans a quote tries between the cheapest and the fastest.
const plansBetween = 3

// Quote prices an application that has no leases yet. One that no cluster can
// take gives an *api.Error that says why.
func Quote(snapshot Snapshot) (api.Quote, error) {
	p := newPlanner(snapshot)
	quote := api.Quote{
		Feasible: true, Tasks: p.Unfinished.Len(), Deadline: p.Deadline, Optimize: p.Optimize,
		Plans: []api.Plan{}, Unusable: p.unusable,
	}
	quote.Basis, quote.Note = p.basis()
	if quote.Basis != api.BasisUnknown {
		p.sortTasks()
	}
	if err := p.refusal(); err != nil {
		return api.Quote{}, err
	}
	if quote.Basis == api.BasisUnknown {
		if p.pilot().OutOfBudget {
			quote.Feasible = false
			quote.Reason = fmt.Sprintf("%s credits cannot pay for the start of a lease on any cluster; raise the budget", p.Free) + p.grantAdvice()
		}
		return quote, nil
	}
	chosen, err := p.choose()
	if err != nil {
		return api.Quote{}, err
	}
	quote.Feasible = p.limits().keptBy(chosen)
	if quote.Plans, err = p.front(chosen); err != nil || quote.Feasible {
		return quote, err
	}
	return quote, p.advise(&quote)
}

func (p *planner) basis() (api.Basis, string) {
	switch p.model.Basis() {
	case predict.FromEstimate:
		note := fmt.Sprintf("your estimate of %s a task at speed 1", units.FormatDuration(p.Evidence.Estimate))
		if walltime := p.Stage.Walltime.Duration(); walltime > 0 && walltime < p.Evidence.Estimate {
			note += fmt.Sprintf("; but the walltime kills a task after %s", units.FormatDuration(walltime))
		}
		return api.BasisEstimate, note
	case predict.FromHistory:
		return api.BasisHistory, fmt.Sprintf("past runs of this program (%d kept)", p.model.Runs())
	case predict.Measured:
		return api.BasisMeasured, fmt.Sprintf("tasks of this application (%d kept)", p.model.Runs())
	}
	return api.BasisUnknown, "there is no estimate and no past run of this program; a run measures a few tasks first, then plans the rest"
}

// refusal explains why some task can run nowhere, if that is so.
func (p *planner) refusal() error {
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

// front gives the chosen plan among the cheapest, the fastest and some between.
func (p *planner) front(chosen schedule) ([]api.Plan, error) {
	cheapest, err := p.solve(ga.Cost, limits{noDeadline, noBudget})
	if err != nil {
		return nil, err
	}
	fastest, err := p.solve(ga.Time, limits{noDeadline, noBudget})
	if err != nil {
		return nil, err
	}
	candidates := []schedule{cheapest, fastest}
	for step := 1; step <= plansBetween && fastest.end < cheapest.end; step++ {
		deadline := fastest.end + (cheapest.end-fastest.end)/(plansBetween+1)*time.Duration(step)
		between, err := p.solve(ga.Cost, limits{deadline, noBudget})
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, between)
	}
	kept := []schedule{chosen}
	plans := []api.Plan{p.describe(chosen)}
	plans[0].Chosen = plans[0].WithinLimits
	for _, s := range candidates {
		if !slices.ContainsFunc(kept, func(other schedule) bool { return other.cost <= s.cost && other.end <= s.end }) {
			kept, plans = append(kept, s), append(plans, p.describe(s))
		}
	}
	slices.SortFunc(plans, func(a, b api.Plan) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Duration, b.Duration))
	})
	return plans, nil
}

func (p *planner) describe(s schedule) api.Plan {
	plan := api.Plan{
		Cost:          s.cost,
		Duration:      units.Seconds(s.end.Round(time.Millisecond)),
		DurationUpper: units.Seconds(s.upperEnd.Round(time.Millisecond)),
		WithinLimits:  p.limits().keptBy(s),
	}
	for _, d := range s.wanted {
		plan.CostUpper += min(p.rate(d.pool, d.slots).Cost(d.upper), units.MaxCredits)
	}
	for i, share := range s.byPool {
		if share.Tasks > 0 {
			share.Site, share.Cluster = p.pools[i].site, p.pools[i].Offer.Cluster
			plan.Clusters = append(plan.Clusters, share)
		}
	}
	return plan
}
