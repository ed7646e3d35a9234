package planning

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// admit gives a quote its chance, and says whether the application may run.
// One whose expected times fit its limits always may. For the others a sample decides, if one can be had.
func (g *graph) admit(quote *api.Quote, chosen *plan) error {
	outlook, err := g.outlook(chosen)
	if err != nil {
		return err
	}
	if !g.Deadline.IsZero() {
		quote.Chance = &outlook.Chance
	}
	// The rows show an estimate as experience has corrected it, but it is judged as it was given.
	misses := "at the expected times it would miss its limits"
	if quote.Basis == api.BasisEstimate {
		misses = "if your estimate is right, it would miss its limits"
	}
	fits, err := g.fitsAsEstimated(chosen)
	switch {
	case err != nil:
		return err
	case fits || outlook.Chance >= g.Policy.TargetChance:
	case g.canSample() && outlook.Chance >= g.Policy.SampleChance:
		quote.SampleFirst = true
		quote.Warnings = append(quote.Warnings, misses+". A run tries a few tasks first"+g.sampleLimit()+", and stops if they confirm that")
	case g.SampleMoney > 0 && outlook.Chance >= g.Policy.FairChance:
		quote.Warnings = append(quote.Warnings, misses+fmt.Sprintf(", and it has too few tasks to try some first. "+
			"It has a chance of %.0f%%; if it fails, %s", 100*outlook.Chance, g.atRisk()))
	default:
		quote.Feasible = false
		return g.advise(quote)
	}
	if g.promising() {
		quote.Admission = api.OnTrial
		if outlook.Chance >= g.Policy.PromiseChance {
			quote.Admission = api.Admitted
		}
	}
	return nil
}

func (g *graph) sampleLimit() string {
	if g.SampleMoney >= units.MaxCredits {
		return ""
	}
	return fmt.Sprintf(", for at most %s credits", g.SampleMoney)
}

func (g *graph) atRisk() string {
	if !g.Capped {
		return "it ends late"
	}
	return fmt.Sprintf("it ends late, or spends all %s credits and stops unfinished", g.Free)
}

// fitsAsEstimated reports whether some plan keeps both limits, if every task takes just the time that is expected of it.
func (g *graph) fitsAsEstimated(chosen *plan) (bool, error) {
	fits := func(pl *plan) bool {
		var cost credits
		ends := g.longestChains(func(i int) (end seconds) {
			stage := pl.stages[i]
			for _, l := range stage.loads {
				cost, end = cost+l.running/stage.by.centre+l.startups, max(end, l.wait+(l.end-l.wait)/stage.by.centre)
			}
			return end
		})
		return cost <= g.limits.money && g.wait+slices.Max(ends) <= g.limits.time && !pl.pastCap()
	}
	if fits(chosen) {
		return true, nil
	}
	err := g.consider(aim{objective: ga.Cost, limits: g.limits})
	return slices.ContainsFunc(g.considered, fits), err
}

// canSample reports whether the first stages have enough tasks for a sample, and the sample's
// money is at least one task's share of the budget. With less it could not see a task end.
func (g *graph) canSample() bool {
	tasks := 0
	for _, stage := range g.Stages {
		if len(stage.After) == 0 && SampleSize(g.unfinishedOfStage(stage.Name)) > 0 {
			tasks += stage.Unfinished.Len()
		}
	}
	return tasks > 0 && g.SampleMoney > 0 && (!g.Capped || g.SampleMoney.Float()*float64(tasks) >= g.limits.money)
}

// admitKnownStages judges an application by its known stages alone, as if the others took no time.
func (s Snapshot) admitKnownStages(quote *api.Quote, g *graph) error {
	s = s.withoutSimilar()
	for i, options := range g.options {
		if options[0].unknown {
			s.Stages[i].Evidence.Estimate = leastTime
		}
	}
	s.Experience = Experience{}
	known, chosen, err := s.choose()
	if err == nil {
		err = known.admit(quote, chosen)
	}
	quote.Chance = nil
	if quote.Admission != "" {
		quote.Admission = api.OnTrial
	}
	if !quote.Feasible {
		unknown := "the tasks"
		if !s.oneStage() {
			unknown = "stage " + g.unknown().Name
		}
		quote.Reason += fmt.Sprintf(", if %s, of which nothing is known, took no time", unknown)
		quote.Problem += fmt.Sprintf(". The advice leaves no time for %s, of which nothing is known", unknown)
	}
	return err
}
