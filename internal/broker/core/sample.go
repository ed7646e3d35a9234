package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

// An application starts with a sample of its tasks if its user wants a firm quote, or if its own
// estimate misses its limits. Until the sample has ended, it can hold no more than the sample's budget.

func (a *Application) sampling() bool { return a.Measuring || a.Doubted }

// sampleMoney is the most that the application's sample may still hold.
func (a *application) sampleMoney() units.Credits {
	const usualShare = 0.1
	switch limit := cmp.Or(a.SampleBudget, &api.SampleBudget{Share: usualShare}); {
	case limit.Share == 0:
		return max(limit.Credits-a.Spent-a.held, 0)
	case a.Budget != nil:
		return max(units.Credits(float64(*a.Budget)*limit.Share)-a.Spent-a.held, 0)
	}
	return units.MaxCredits
}

// sampleLeft counts the tasks of a stage's sample that have yet to end.
func (s *stage) sampleLeft() int {
	return max(planning.SampleSize(s.toRun())-s.ran()-s.ownFailures()-s.each.skipped.Len(), 0)
}

// mayAssign is how many more of a stage's tasks may go to leases.
func (s *stage) mayAssign() int {
	if !s.app.Measuring {
		return s.Total
	}
	left := s.sampleLeft()
	for _, l := range s.leases() {
		left -= len(l.Assignments)
	}
	return max(left, 0)
}

// shareSample deals the tasks of a sample that may still start to the groups of a stage in turn, so that it tries each shape.
func (s *stage) shareSample(groups []planning.StageSnapshot) {
	left := s.sampleLeft()
	for i, g := range groups {
		left, groups[i].MayStart = left-(g.Unfinished.Len()-g.Unstarted.Len()), 0
	}
	for before := 0; left > 0 && left != before; {
		before = left
		for i := range groups {
			if g := &groups[i]; left > 0 && g.MayStart < g.Unstarted.Len() {
				g.MayStart, left = g.MayStart+1, left-1
			}
		}
	}
}

// endSample acts on what a sample has shown so far, and reports whether that has ended it.
func (c *Core) endSample(app *application, snapshot planning.Snapshot, proposal planning.Proposal) bool {
	outlook := proposal.Outlook
	over := proposal.OutOfBudget && len(app.leases) == 0 || !slices.ContainsFunc(app.stages, func(s *stage) bool { return s.open() && s.sampleLeft() > 0 })
	switch {
	case app.Measuring && over:
		c.pause(app, "its sample has been measured; resume it to run the rest")
	case !app.Doubted:
		return false
	case over && outlook != nil && outlook.Chance < c.policy.FairChance:
		app.Admission, app.NeedsAllocation = api.Refused, boundByAllocations(snapshot)
		app.Advice = proposal.Advice
		c.pause(app, "refused after its first tasks were measured: "+warn(app, snapshot, outlook).Problem)
	case over, outlook != nil && app.ran() > 0 && outlook.Chance >= c.policy.WarningChance:
		app.Doubted, app.plan.stale = false, true
		c.saveApplication(app)
	default:
		return false
	}
	return true
}

// Review gives the snapshot on which what is left of an application is quoted. It changes nothing.
func (c *Core) Review(now time.Time, id ApplicationID) (planning.Snapshot, error) {
	app, err := c.find(id)
	if err != nil {
		return planning.Snapshot{}, err
	}
	if app.Outcome != "" {
		return planning.Snapshot{}, refuse(api.CodeConflict, "application %s has ended (%s), so there is nothing left to quote", id, app.Outcome)
	}
	if app.Open {
		return planning.Snapshot{}, refuse(api.CodeConflict, "application %s gets its tasks as they come, so there is nothing to quote", id)
	}
	snapshot := c.snapshot(now, app, app.groupsLeft())
	// The rest is bought with no further sample, so the quote must not count on one.
	snapshot.Running, snapshot.Sampling, snapshot.SampleMoney = false, false, 0
	return snapshot, nil
}
