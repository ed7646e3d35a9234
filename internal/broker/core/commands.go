package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Submission is a checked application, with what the shell has worked out about it.
type Submission struct {
	api.Application
	Account   market.Account
	Grid      GridID
	Algorithm ga.Algorithm
	Key, Out  string
	// Measure runs only a sample, and then pauses the application.
	Measure    bool
	Source     api.Source
	Definition string
	// Requested is as in an Application. ReusedKeys has, by stage, the sorted keys of the reused results.
	Requested  string
	ReusedKeys map[string][]string
	// Programs has one entry for each stage. Past has the stored history of each program that has run before.
	Programs []Program
	Past     map[Program]*predict.History
	// Priors has one entry for each stage, or is nil.
	Priors []predict.Priors
	// Placement is one of its Placements, if it has any.
	Placement Placement
	// Quote is the quote on which the application was admitted.
	Quote api.Quote
	// At is when it was submitted. A relative deadline counts from then.
	At time.Time
}

func (s *Submission) record() Application {
	app := Application{
		Account: s.Account, Name: s.Name, Key: s.Key, Grid: s.Grid, Out: s.Out, Source: s.Source, Algorithm: s.Algorithm,
		Definition: s.Definition, Requested: s.Requested, Optimize: s.Optimize, Class: s.Class, Budget: s.TotalBudget(), SiteBudgets: s.SiteBudgets, SampleBudget: s.SampleBudget, Measuring: s.Measure, Interactive: s.Interactive, Open: s.Open,
		Deadline: s.Deadline.From(s.At), NotBefore: s.NotBefore.From(s.At), Submitted: s.At, AllOutputsByDefault: true,
	}
	for i, stage := range s.AllStages() {
		app.Stages = append(app.Stages, Stage{
			Name: stage.Name, Program: s.Programs[i], Offset: app.Total, Total: sweep.Len(stage.Sweep), Estimate: stage.Estimate.Duration(), Discard: stage.Discard,
			FolderSites: s.Placement[i],
		})
		if stage.Open {
			app.Stages[i].Total = 0
		}
		app.Total += app.Stages[i].Total
	}
	s.countReused(&app)
	for _, batch := range s.Reused {
		app.ReusedLists = append(app.ReusedLists, batch.Checksum)
	}
	app.takeQuote(s.Quote)
	return app
}

func (s *Submission) stageSource() StageSource {
	return StageSource{Definition: &s.Application, Past: s.Past, Priors: s.Priors}
}

// Preview gives the snapshot that a submission is quoted on. It changes nothing.
func (c *Core) Preview(s *Submission) planning.Snapshot {
	app := &application{Application: s.record()}
	app.stages = newStages(app, s.stageSource())
	c.shareHistories(app.stages)
	if app.Open {
		return c.snapshot(s.At, app, app.stages[0].groups)
	}
	return c.snapshot(s.At, app, app.groupsLeft())
}

// FindByKey gives the application that was admitted under a submission's key, or zero.
func (c *Core) FindByKey(s *Submission) (ApplicationID, error) {
	switch app := c.byKey[submissionKey{s.Account, s.Key}]; {
	case app == nil:
		return 0, nil
	case cmp.Or(app.Requested, app.Original, app.Definition) != cmp.Or(s.Requested, s.Definition):
		return 0, refuse(api.CodeConflict, "the key %q was used for application %s, which is not this one; use another key", s.Key, app.ID)
	default:
		return app.ID, nil
	}
}

// Submit admits an application. One whose key is known is not admitted again.
func (c *Core) Submit(s *Submission) (ApplicationID, error) {
	if id, err := c.FindByKey(s); id != 0 || err != nil {
		return id, err
	}
	if err := c.CheckApplicationQuota(s.Account); err != nil {
		return 0, err
	}
	app := &application{Application: s.record()}
	app.ID = 1
	if n := len(c.applications); n > 0 {
		app.ID = c.applications[n-1].ID + 1
	}
	c.activate(app, newStages(app, s.stageSource()))
	c.register(app)
	c.startBuying(app)
	c.finishIfDone(s.At, app)
	return app.ID, nil
}

func (c *Core) startBuying(app *application) {
	app.attended, app.Outcome, app.Ended, app.Reason = true, "", time.Time{}, ""
	app.Advice, app.RestCost = nil, 0
	app.plan.stale, app.plan.unsuppliedSince = true, time.Time{}
	c.saveApplication(app)
}

// Resumption is a request to go on with an application.
type Resumption struct {
	ID ApplicationID
	// Retry runs the failed tasks again too, and those that depended on them.
	Retry bool
	// Amendment has any new limits.
	Amendment api.Amendment
	// Grid and Out replace the application's, unless they are empty.
	Grid GridID
	Out  string
	// Revised, if set, is the checksum of the definition to go on with. Revises is
	// the checksum of the definition that it was made from.
	Revised, Revises string
	// InputsChanged says that the two definitions have different inputs.
	InputsChanged bool
	// Lost has the tasks that a retry runs again although they are done.
	Lost []LostResult
	// Progress is needed if ToReplay says so.
	Progress *Progress
	// only has the tasks of a retry by name, counted through all the stages.
	only taskset.Set
}

// Resume buys leases for an application again. On one that has nothing left to run it does nothing.
func (c *Core) Resume(now time.Time, r Resumption) error {
	app, err := c.find(r.ID)
	if err != nil {
		return err
	}
	if err := app.checkResumable(r); err != nil {
		return err
	}
	// A resume is still what settles a lease that was left open.
	if app.Interactive && !r.Retry && len(app.leases) > 0 {
		return nil
	}
	if app.Interactive {
		return refuse(api.CodeConflict, "application %s is interactive, and lasts only while its user stays; `gridbroker shell` starts another", app.ID)
	}
	if app.Outcome == api.Cancelled && !r.Retry {
		return refuse(api.CodeConflict, "application %s was cancelled; `gridbroker retry %[1]s` runs what is left of it", app.ID)
	}
	if app.Cleaned && app.Outcome != api.Done {
		return refuse(api.CodeConflict, "application %s has been cleaned, so its inputs are gone; run it anew", app.ID)
	}
	if app.Outcome == api.Done && r.Revised != "" {
		return refuse(api.CodeConflict, "every task of application %s is done, so a retry would run nothing; to run them with other inputs or limits, run it anew", app.ID)
	}
	if app.stages != nil && app.stages[0].undefined {
		return refuse(api.CodeConflict, "the definition of application %s was found damaged, and its leases are still being settled; try again once they are", app.ID)
	}
	// A failure whose leases are still open has not been seen by the user yet.
	nothingLeft := app.Done+app.Failed == app.Total || len(app.leases) > 0
	lost := app.lostTasks(r)
	if r.Revised != "" && (len(app.leases) > 0 || app.buying() || app.Definition != r.Revises) {
		return refuse(api.CodeConflict, "application %s is still running or settling; wait for its end, or cancel it, and then retry", app.ID)
	}
	staysEnded := app.Outcome == api.Done && len(lost) == 0 || app.Outcome == api.Failed && !r.Retry && nothingLeft
	if app.ended() && !staysEnded {
		if err := c.CheckApplicationQuota(app.Account); err != nil {
			return err
		}
	}
	// This is the last step that can refuse, so a refusal changes nothing.
	if !r.Amendment.Empty() {
		if err := c.amend(now, app, r.Amendment, cmp.Or(r.Grid, app.Grid)); err != nil {
			return err
		}
	}
	if r.Out != "" && r.Out != app.Out {
		app.Out = r.Out
		c.saveApplication(app)
	}
	if staysEnded {
		return nil
	}
	if record, needed := c.ToReplay(r); needed {
		app.Application = record
		c.activate(app, r.Progress.stages)
	}
	app.takeOverTasks()
	if r.Grid != "" && r.Grid != app.Grid {
		app.Grid = r.Grid
		c.stopLeases(app)
	}
	if r.only.Len() > 0 {
		c.retryOnly(now, app, r.only, r.InputsChanged)
		if !app.over() {
			c.unload(app)
			return nil
		}
	} else if r.Retry {
		c.retry(app, lost, r.InputsChanged)
	}
	for _, s := range app.stages {
		if len(s.excluded) > 0 || slices.ContainsFunc(s.groups, (*group).refused) || app.Outcome != "" {
			s.excluded, app.Notes = nil, nil
			for _, g := range s.groups {
				g.refusals = nil
			}
		}
		if app.Outcome == api.Failed || r.Retry {
			s.Overlooked, s.firstTasks, s.firstFailures = s.ownFailures(), nil, 0
		}
	}
	// Whoever resumes has seen what the sample showed.
	switch promising := c.onSharedGrid(app) && app.class() == market.Deadline; {
	case promising && app.Measuring:
		app.Admission = api.OnTrial
	case promising && app.Admission == api.Refused:
		app.Admission = api.Unpromised
	case !promising:
		app.Admission = ""
	}
	app.Measuring, app.Doubted = false, false
	c.startBuying(app)
	c.finishIfDone(now, app)
	return nil
}

// ToReplay reports whether a resumption needs a Progress, and gives the record to pass to Replay. The
// Progress must be made with all changes stored, and used before any other change.
func (c *Core) ToReplay(r Resumption) (record Application, needed bool) {
	app, err := c.find(r.ID)
	if err != nil || app.Cleaned {
		return record, false
	}
	return r.revised(app.Application), len(app.lostTasks(r)) > 0 || app.Outcome != api.Done && (app.stages == nil || r.Revised != "")
}

// revised gives a record with the resumption's definition, if it has one.
func (r Resumption) revised(record Application) Application {
	if r.Revised == "" {
		return record
	}
	record.InputsVersion = record.inputsVersion()
	if r.InputsChanged {
		record.Versions = append(slices.Clip(record.Versions), Version{record.InputsVersion, record.Definition})
		record.InputsVersion++
	}
	record.Original, record.Definition = cmp.Or(record.Original, record.Definition), r.Revised
	return record
}

// Cancel ends an application. Its leases are stopped, and settled as their sites report.
func (c *Core) Cancel(now time.Time, id ApplicationID) error {
	app, err := c.find(id)
	if err == nil && (app.Outcome == "" || app.Outcome == api.OutOfBudget) {
		c.end(now, app, api.Cancelled, cancelledReason)
	}
	return err
}

// Amend changes an application's budget or deadline.
func (c *Core) Amend(now time.Time, id ApplicationID, change api.Amendment) error {
	app, err := c.find(id)
	if err != nil {
		return err
	}
	if err = c.amend(now, app, change, app.Grid); err == nil && app.accepting() && app.Outcome == api.OutOfBudget {
		c.startBuying(app)
	}
	return err
}

// amend changes the limits of an application that is to go on with the sites of a grid.
func (c *Core) amend(now time.Time, app *application, change api.Amendment, grid GridID) error {
	deadline := change.Deadline.From(now)
	budget, siteBudgets, err := app.amendedBudget(change, c.grids[grid])
	switch {
	case app.Outcome == api.Done:
		return refuse(api.CodeConflict, "application %s is done; there is nothing left to amend", app.ID)
	case change.Empty():
		return refuse(api.CodeInvalid, "an amendment needs a budget or a deadline")
	case err != nil:
		return refuse(api.CodeInvalid, "%v", err)
	case !deadline.IsZero() && (!deadline.After(now) || deadline.Sub(now) > units.MaxDuration):
		return refuse(api.CodeInvalid, "the deadline %s has passed, or is more than ten years away", deadline.Format(time.RFC3339))
	}
	if budget != app.Budget && app.Outcome == api.OutOfBudget {
		app.Reason = "it ran out of budget, and its limits have been changed since; resume it"
	}
	app.Budget, app.SiteBudgets, app.CapsWorth = budget, siteBudgets, 0
	if !deadline.IsZero() {
		app.Deadline = deadline
	}
	app.plan.stale = true
	c.saveApplication(app)
	return nil
}
