package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// advise says what a user can do for an application, given the rest of its status.
func (c *Core) advise(now time.Time, app *application, status api.Status) (advice []api.Advice) {
	resume, limits := api.Advice{Action: api.ActionResume}, app.adviceNotTaken(now)
	switch {
	case app.Cleaned || app.Interactive:
		return nil
	case app.buying() && c.storageFull[app.Account] != "":
		advice = []api.Advice{{Action: api.ActionClean}}
	case status.NeedsAllocation:
		advice = []api.Advice{{Action: api.ActionRaiseAllocation}, resume}
	case status.NeedsGrant && app.RestCost > c.ledger.Balance(app.Account):
		advice = []api.Advice{{Action: api.ActionGrant, Credits: app.RestCost - c.ledger.Balance(app.Account)}, resume}
	case status.State == api.OutOfBudget && limits != nil && status.Open:
		advice = withAction(api.ActionAmend, limits)
	case status.State == api.OutOfBudget && limits != nil:
		advice = withAction(api.ActionResume, limits)
	case status.State == api.OutOfBudget, status.Paused:
		advice = append(withAction(api.ActionResume, limits), resume)
	case status.State == api.Failed:
		enough := app.limitsToRetry()
		advice = []api.Advice{{Action: api.ActionRetry, Memory: enough.Memory, Walltime: enough.Walltime}}
		if status.StoppedEarly {
			advice = append(advice, resume)
		}
	case status.Warning != nil:
		advice = app.plan.remedies
	}
	if status.Open {
		advice = append(slices.Clip(advice), api.Advice{Action: api.ActionClose})
	}
	return advice
}

// withAction gives advice on limits with the request that is to bring them.
func withAction(action api.Action, advice []api.Advice) []api.Advice {
	advice = slices.Clone(advice)
	for i := range advice {
		if advice[i].Action != api.ActionGrant {
			advice[i].Action = action
		}
	}
	return advice
}

// remediesOf gives the amendments that a warning names or, if no one limit would do, those that the planner has found.
func remediesOf(w *api.Warning, together []api.Advice) (remedies []api.Advice) {
	if w.SiteBudgets != nil {
		remedies = append(remedies, api.Advice{Amendment: api.Amendment{SiteBudgets: w.SiteBudgets}})
	} else if w.Budget != nil {
		remedies = append(remedies, api.Advice{Amendment: api.Amendment{Budget: w.Budget}})
	}
	if !w.Deadline.IsZero() {
		remedies = append(remedies, api.Advice{Amendment: api.Amendment{Deadline: units.Deadline{At: w.Deadline}}})
	}
	if remedies == nil {
		remedies = together
	}
	return withAction(api.ActionAmend, remedies)
}

// adviceNotTaken gives the stored advice without the limits that the application already has. It is nil once any of it has been taken whole.
func (a *application) adviceNotTaken(now time.Time) (left []api.Advice) {
	for _, advice := range a.Advice {
		if advice.Budget != nil && a.Budget != nil && *a.Budget >= *advice.Budget {
			advice.Budget = nil
		}
		low := func(site string) bool { return a.SiteBudgets[site] < advice.SiteBudgets[site] }
		if !slices.ContainsFunc(advice.SiteBudgets.Sites(), low) && a.Budget != nil && *a.Budget >= advice.SiteBudgets.Total() {
			advice.SiteBudgets = nil
		}
		if a.Deadline.IsZero() || !a.Deadline.Before(advice.Deadline.From(now).Add(-planning.LeastSlack)) {
			advice.Deadline = units.Deadline{}
		}
		if advice.Empty() && advice.Action != api.ActionGrant {
			return nil
		}
		left = append(left, advice)
	}
	return left
}

// restCost gives the most that the rest of the work should cost, in whole credits. If that is unknown, it is as much again as it has had.
func restCost(snapshot planning.Snapshot, outlook *planning.Outlook) units.Credits {
	cost := snapshot.Spent + 2*snapshot.Free
	if outlook != nil {
		cost = max(outlook.CostUpper+outlook.CostUpper/10, snapshot.Free)
	}
	return (min(cost, units.MaxCredits)/units.Credit + 1) * units.Credit
}

// outgrownBy gives the limits to try next for a task that ended in some way, and had some walltime.
func outgrownBy(event wire.Event, walltime time.Duration) TaskLimits {
	limits := TaskLimits{Memory: event.EnoughMemory}
	if event.Kind == wire.EventTimedOut {
		limits.Walltime = units.Seconds(min(2*walltime+time.Second-1, units.MaxDuration).Truncate(time.Second))
	}
	return limits
}

// noteOutgrown takes in a failure that is about to be counted. The first since a retry starts afresh.
func (s *Stage) noteOutgrown(limits TaskLimits) {
	if s.ownFailures() == 0 {
		s.Outgrown = TaskLimits{}
	}
	s.Outgrown = s.Outgrown.atLeast(limits)
}

func (l TaskLimits) atLeast(other TaskLimits) TaskLimits {
	return TaskLimits{max(l.Memory, other.Memory), max(l.Walltime, other.Walltime)}
}

// limitsToRetry gives the limits to advise for a retry. A retry gives them to every stage with failed tasks,
// and could so lower those of another. So a limit is advised only if all those stages have outgrown theirs.
func (a *Application) limitsToRetry() (limits TaskLimits) {
	allMemory, allTime := true, true
	for _, s := range a.Stages {
		if s.ownFailures() > 0 {
			limits = limits.atLeast(s.Outgrown)
			allMemory, allTime = allMemory && s.Outgrown.Memory > 0, allTime && s.Outgrown.Walltime > 0
		}
	}
	if !allMemory {
		limits.Memory = 0
	}
	if !allTime {
		limits.Walltime = 0
	}
	return limits
}
