package core

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func (a *Application) class() market.Class {
	if a.Class == "" && !a.Deadline.IsZero() {
		return market.Deadline
	}
	return a.Class
}

func (c *Core) onSharedGrid(app *application) bool { return c.Serving && app.Grid == SharedGrid }

// takeQuote notes how an application was admitted, and what it was told.
func (a *Application) takeQuote(quote api.Quote) {
	a.Admission = quote.Admission
	at := slices.IndexFunc(quote.Plans, func(plan api.Plan) bool { return plan.Chosen })
	a.Doubted = at < 0 && len(quote.Plans) > 0 && quote.Basis != api.BasisSimilar
	if len(quote.Plans) == 0 {
		return
	}
	plan := quote.Plans[max(at, 0)]
	after := func(s units.Seconds) time.Time { return a.Submitted.Add(s.Duration()) }
	a.Quoted = &api.Forecast{
		Made: a.Submitted, Basis: quote.Basis, Cost: plan.Cost, CostLower: plan.CostLower, CostUpper: plan.CostUpper,
		End: after(plan.Duration), EndLower: after(plan.DurationLower), EndUpper: after(plan.DurationUpper),
	}
}

// measured reports whether enough of a stage's tasks have ended to predict the others.
func (s *Stage) measured() bool { return s.Done >= min(planning.TrialResults, (s.Total+3)/4) }

// onTrial reports whether only a few of a stage's tasks may run yet.
func (s *stage) onTrial() bool {
	return s.app.Admission == api.OnTrial && len(s.after) == 0 && !s.measured()
}

// hopelessChance is that under which a trial is not worth going on with.
const hopelessChance = 0.15

// requote decides whether an application on trial is admitted, and quotes it once more, when its first stages have been measured.
// A trial that is too close to call goes on, unrestricted, until a third of the tasks are done.
func (c *Core) requote(now time.Time, request *PlanRequest, outlook *planning.Outlook) {
	app := request.app
	firm := app.Quoted != nil && (app.Quoted.Basis == api.BasisMeasured || app.Quoted.Basis == api.BasisHistory)
	if outlook == nil || !request.measured || firm && app.Admission != api.OnTrial {
		return
	}
	from := request.Snapshot.Now
	app.Quoted = &api.Forecast{
		Made: from, Basis: api.BasisMeasured, Cost: request.used + outlook.Cost, CostLower: request.used + outlook.CostLower, CostUpper: request.used + outlook.CostUpper,
		End: from.Add(outlook.End), EndLower: from.Add(outlook.EndLower), EndUpper: from.Add(outlook.EndUpper),
	}
	c.saveApplication(app)
	switch {
	case app.Admission != api.OnTrial:
	case outlook.Chance >= planning.TrialChance:
		app.Admission = api.Admitted
	case outlook.Chance < hopelessChance && app.Doubted:
		app.Admission = api.Refused
		c.pause(app, "refused after its trial: "+warn(app, from, outlook).Message)
	case outlook.Chance < hopelessChance || 3*app.Done >= app.Total:
		app.Admission = api.Unpromised
	}
}

// warn says how low a chance is, and what would restore it.
func warn(app *application, from time.Time, outlook *planning.Outlook) *api.Warning {
	w := &api.Warning{Message: fmt.Sprintf("the chance of ending by the deadline, within the budget, is %.0f%%", 100*outlook.Chance)}
	remedy, joint := outlook.Remedy, ". It would be restored by"
	if remedy == nil {
		return w
	}
	if remedy.Money > 0 && app.Budget != nil {
		w.Budget = new(*app.Budget + remedy.Money)
		w.Message, joint = w.Message+fmt.Sprintf("%s %s more credits: gridbroker amend %s --budget %s", joint, remedy.Money, app.ID, *w.Budget), "; or by"
	} else if remedy.Money > 0 {
		w.Message, joint = w.Message+fmt.Sprintf("%s a grant of %s credits", joint, remedy.Money), "; or by"
	}
	if remedy.Time > 0 {
		step := time.Second
		if app.Deadline.Sub(from) > time.Hour {
			step = time.Minute
		}
		w.Deadline = app.Deadline.Add(remedy.Time + step).Truncate(step)
		w.Message += fmt.Sprintf("%s %s more: gridbroker amend %s --deadline %s", joint, units.FormatDuration(w.Deadline.Sub(app.Deadline)), app.ID, w.Deadline.Format(time.RFC3339))
	} else if remedy.Money == 0 {
		w.Message += ". Neither more money nor more time would restore it alone"
	}
	return w
}

// trust says how the latest estimates have proved: those of the account if it has enough, and else everybody's.
func (c *Core) trust(account market.Account) planning.Trust {
	const (
		enough, most, mostScanned = 6, 64, 1000
		// Shorter estimates are round guesses, and cost little when wrong.
		shortest = 10 * time.Second
		// usualDeviation counts as one more stage, so that a few lucky ones give no certainty.
		usualDeviation = 0.3
	)
	var own, all []float64
	for _, app := range slices.Backward(c.applications[max(len(c.applications)-mostScanned, 0):]) {
		for i := range app.Stages {
			if s := &app.Stages[i]; s.Estimate >= shortest && s.Done > 0 && s.measured() {
				miss := math.Log(max(s.Worked, 0.001) / float64(s.Done) / s.Estimate.Seconds())
				all = append(all, miss)
				if app.Account == account {
					own = append(own, miss)
				}
			}
		}
		if len(own) >= most {
			break
		}
	}
	if len(own) < enough {
		own = all[:min(len(all), most)]
	}
	if len(own) < enough {
		return planning.Trust{}
	}
	var sum, squares float64
	for _, miss := range own {
		sum, squares = sum+miss, squares+miss*miss
	}
	count := float64(len(own))
	return planning.Trust{Bias: sum / count, Deviation: math.Sqrt((squares - sum*sum/count + usualDeviation*usualDeviation) / count)}
}
