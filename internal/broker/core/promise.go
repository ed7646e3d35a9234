package core

import (
	"fmt"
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
	a.Admission, a.Doubted = quote.Admission, quote.SampleFirst && !a.Measuring
	at := slices.IndexFunc(quote.Plans, func(plan api.Plan) bool { return plan.Chosen })
	if at < 0 || a.Interactive {
		return
	}
	plan := quote.Plans[at]
	after := func(s units.Seconds) time.Time { return a.Submitted.Add(s.Duration()) }
	a.Quoted = &api.Forecast{
		Made: a.Submitted, Basis: quote.Basis, Cost: plan.Cost, CostLower: plan.CostLower, CostUpper: plan.CostUpper,
		End: after(plan.Duration), EndLower: after(plan.DurationLower), EndUpper: after(plan.DurationUpper),
	}
}

// measured reports whether enough of a stage's tasks have ended to make a firm quote on.
func (s *Stage) measured() bool { return s.ran() >= max(planning.SampleSize(s.toRun()), 1) }

// measured reports whether that is so of all the first stages that run.
func (a *application) measured() bool {
	return !slices.ContainsFunc(a.stages, func(s *stage) bool {
		return s.toRun() > 0 && !s.measured() && !slices.ContainsFunc(s.sources(), func(source *stage) bool { return source.toRun() > 0 })
	})
}

// requote quotes an application once more when its first stages have been measured, and decides on its promise.
// A promise must come early to be of use, so it is not considered after a third of the tasks or of the time.
func (c *Core) requote(request *PlanRequest, outlook *planning.Outlook) {
	app, from := request.app, request.Snapshot.Now
	if outlook == nil {
		return
	}
	admission, start := app.Admission, slices.MaxFunc([]time.Time{app.Submitted, app.NotBefore}, time.Time.Compare)
	switch {
	case admission != api.OnTrial || app.sampling():
	case outlook.Chance >= c.policy.PromiseChance:
		admission = api.Admitted
	case 3*app.ran() >= app.toRun() || 3*from.Sub(start) > app.Deadline.Sub(start):
		admission = api.Unpromised
	}
	firm := app.Quoted != nil && (app.Quoted.Basis == api.BasisMeasured || app.Quoted.Basis == api.BasisHistory)
	if request.measured && (!firm || admission != app.Admission) {
		app.Quoted = forecastOf(request.Snapshot, outlook)
		app.Quoted.Basis = api.BasisMeasured
		c.saveApplication(app)
	}
	if admission != app.Admission {
		app.Admission = admission
		c.saveApplication(app)
	}
}

// forecastOf gives an outlook as figures for the whole application.
func forecastOf(snapshot planning.Snapshot, outlook *planning.Outlook) *api.Forecast {
	used, from := snapshot.Spent, snapshot.Now
	return &api.Forecast{
		Made: from, Basis: outlook.Basis, Cost: used + outlook.Cost, CostLower: used + outlook.CostLower, CostUpper: used + outlook.CostUpper,
		End: from.Add(outlook.End), EndLower: from.Add(outlook.EndLower), EndUpper: from.Add(outlook.EndUpper),
	}
}

// warn says how low a chance is, and what would restore it.
func warn(app *application, snapshot planning.Snapshot, outlook *planning.Outlook) *api.Warning {
	w := &api.Warning{Message: fmt.Sprintf("the chance of ending by the deadline, within the budget, is %.0f%%", 100*outlook.Chance)}
	if app.Deadline.IsZero() {
		w.Message = fmt.Sprintf("the chance of ending within the budget is %.0f%%", 100*outlook.Chance)
	}
	w.Problem = w.Message
	remedy, joint := outlook.Remedy, ". It would be restored by"
	if remedy == nil {
		return w
	}
	if remedy.Caps != "" {
		w.Message += ". What is left: " + remedy.Caps
		w.Problem = w.Message
	}
	if remedy.SiteBudgets != nil {
		w.Budget, w.SiteBudgets = new(remedy.SiteBudgets.Total()), remedy.SiteBudgets
		w.Message, joint = w.Message+fmt.Sprintf("%s higher caps: gridbroker amend %s --budget %s", joint, app.ID, w.SiteBudgets), "; or by"
	} else if remedy.Money > 0 && app.Budget != nil {
		w.Budget = new(*app.Budget + remedy.Money)
		w.Message, joint = w.Message+fmt.Sprintf("%s %s more credits: gridbroker amend %s --budget %s", joint, remedy.Money, app.ID, *w.Budget), "; or by"
	} else if remedy.Money > 0 {
		w.Message, joint = w.Message+fmt.Sprintf("%s a grant of %s credits", joint, remedy.Money), "; or by"
		w.Problem = w.Message
	}
	if remedy.Time > 0 {
		step := time.Second
		if app.Deadline.Sub(snapshot.Now) > time.Hour {
			step = time.Minute
		}
		w.Deadline = app.Deadline.Add(remedy.Time + step).Truncate(step)
		w.Message += fmt.Sprintf("%s %s more: gridbroker amend %s --deadline %s", joint, units.FormatDuration(w.Deadline.Sub(app.Deadline)), app.ID, w.Deadline.Format(time.RFC3339))
	}
	switch {
	case remedy.Time > 0 || remedy.Money > 0 || remedy.SiteBudgets != nil:
	case remedy.Caps != "" && boundByAllocations(snapshot):
		w.Message += ". A larger budget would not restore it: raise an allocation, or add a site"
		w.Problem = w.Message
	default:
		w.Message += ". Neither more money nor more time would restore it alone"
		w.Problem = w.Message
	}
	return w
}
