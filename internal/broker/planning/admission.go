package planning

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict"
)

const (
	// TrialResults is how many tasks a trial measures, and trialSlots how many of them run at once.
	TrialResults, trialSlots = 16, 20
	// leastChance is the least chance that is worth a trial.
	leastChance = 0.02
	// misleading is the deviation of estimates above which none is promised on, if it can be tried.
	misleading = 0.4
)

// judge gives a quote the chance of its deadline and, on a broker that promises, its admission.
func (g *graph) judge(quote *api.Quote, hard limits, schedules []schedule) {
	var odds Outlook
	if hard.time == noDeadline {
		return
	}
	odds.weigh(hard, schedules...)
	quote.Chance = &odds.Chance
	if !g.promising() {
		return
	}
	// Only where estimates have been seen to mislead is one set aside.
	doubted := g.Trust.learned() && g.canTry() && (odds.Chance < promiseChance || g.Trust.Deviation > misleading)
	switch {
	case doubted && (quote.Feasible || odds.Chance >= leastChance):
		quote.Feasible, quote.Admission = true, api.OnTrial
	case odds.Promisable && quote.Feasible && g.canTry() && !g.Trust.learned() && g.reserve() > 0:
		// A busy grid could not make up for a wrong estimate, and nothing is known yet of how they prove.
		quote.Admission = api.OnTrial
	case odds.Chance >= promiseChance && quote.Feasible:
		quote.Admission = api.Admitted
	case odds.Promisable && quote.Feasible && g.canTry():
		quote.Admission = api.OnTrial
	case odds.Promisable && quote.Feasible:
		quote.Admission = api.Unpromised
	case quote.Feasible:
		quote.Feasible = false
		quote.Reason = fmt.Sprintf("the chance of ending in time is only %.0f%%, and a shared broker promises no less than %.0f%%: ", 100*odds.Chance, 100*promiseChance)
	}
}

// canTry reports whether a stage that can start has only an estimate, and tasks enough to measure a few.
func (g *graph) canTry() bool {
	return slices.ContainsFunc(g.stages, func(m molds) bool {
		return len(m[0].After) == 0 && m[0].model.Basis() == predict.FromEstimate && m[0].Unfinished.Len() >= TrialResults
	})
}
