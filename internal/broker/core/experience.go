package core

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

// experience says how the latest estimates and budgets have proved: the account's own if it has enough, and else everybody's.
func (c *Core) experience(app *application) planning.Experience {
	const enough, most, mostScanned = 4, 96, 1000
	var own, all planning.Experience
	for _, past := range slices.Backward(c.applications[max(len(c.applications)-mostScanned, 0):]) {
		if past.Account == app.Account && len(own.Misses) < most {
			past.teach(&own)
		}
		if len(all.Misses) < most {
			past.teach(&all)
		}
	}
	if len(own.Misses) >= enough {
		return own
	}
	return all
}

// teach adds how an application's estimates and its budget have proved.
func (a *Application) teach(e *planning.Experience) {
	// Shorter estimates are round guesses, and cost little when wrong.
	const shortest = 10 * time.Second
	var estimated, real float64
	whole := true
	for i := range a.Stages {
		s := &a.Stages[i]
		if s.toRun() == 0 {
			continue
		}
		cost, miss := s.leastCost(s.Estimate.Seconds()*float64(s.toRun())), 0.0
		if s.Estimate >= shortest && s.ran() >= max(planning.SampleSize(s.toRun())/2, 1) {
			miss = math.Log(max(s.Worked, 0.001) / float64(s.ran()) / s.Estimate.Seconds())
			e.Misses = append(e.Misses, miss)
		} else {
			whole = false
		}
		if s.SpeedVariance != nil {
			e.SpeedVariances = append(e.SpeedVariances, *s.SpeedVariance)
		}
		estimated, real = estimated+cost, real+cost*math.Exp(miss)
	}
	budget := a.budgetWorth().Float()
	if budget == 0 || estimated == 0 {
		return
	}
	// An application that its money stopped must count too, or budgets would seem better than they are.
	if stopped := a.Outcome == api.OutOfBudget || a.Admission == api.Refused; stopped && !whole {
		const usualShortfall = 1.5
		real, whole = budget*usualShortfall, true
	}
	if whole {
		e.Budgets = append(e.Budgets, planning.PastBudget{Slack: math.Log(budget / real), Miss: math.Log(real / estimated)})
	}
}

// budgetWorth gives what the work that the budget pays for would cost on the cheapest cluster. It is zero without a budget.
func (a *Application) budgetWorth() units.Credits {
	switch {
	case a.Budget == nil:
		return 0
	case len(a.SiteBudgets) > 0:
		return min(*a.Budget, a.CapsWorth)
	}
	return *a.Budget
}

// leastCost gives the credits for so many seconds of the stage's work at speed 1, at the lowest price.
func (s *Stage) leastCost(seconds float64) float64 {
	return s.LeastRate.Cost(time.Hour).Float() * seconds / time.Hour.Seconds()
}
