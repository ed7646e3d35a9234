package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// snapshotOfSites copies out an application's limits, and what its sites sell. stageNumber is as for viewSite.
func (c *Core) snapshotOfSites(now time.Time, app *application, stageNumber func(*lease) int) planning.Snapshot {
	money := c.fundsOf(app)
	snapshot := planning.Snapshot{
		Now: now, Submitted: app.Submitted, NotBefore: app.NotBefore, Deadline: app.Deadline, Optimize: app.objective(), Algorithm: app.Algorithm,
		Running: app.attended, Free: money.free, Capped: money.capped, ByBalance: money.byBalance,
		Class: app.class(), Shared: c.onSharedGrid(app), Protected: app.Admission == api.Admitted, Policy: c.policy,
		Spent: app.Spent + app.accrued(now), SampleMoney: app.sampleMoney(), Sampling: app.sampling(), SiteBudgets: app.SiteBudgets,
	}
	for _, site := range c.grids[app.Grid] {
		view := c.viewSite(now, site, app, stageNumber)
		view.Budget, view.Allocation = c.siteCaps(now, app, site)
		snapshot.Sites = append(snapshot.Sites, view)
	}
	return snapshot
}

// snapshot copies out all that a plan for some groups of an application depends on.
func (c *Core) snapshot(now time.Time, app *application, groups []*group) planning.Snapshot {
	snapshot := c.snapshotOfSites(now, app, func(l *lease) int { return slices.Index(groups, l.group) + 1 })
	for i, g := range groups {
		if i == 0 || groups[i-1].stage != g.stage {
			snapshot.Stages = append(snapshot.Stages, c.viewsOf(now, g.stage, groups, snapshot.Sites)...)
		}
	}
	if app.CapsWorth == 0 {
		app.CapsWorth = snapshot.CapsWorth()
	}
	snapshot.Budget = app.budgetWorth()
	for _, s := range app.stages {
		snapshot.LeastSpent += units.Credits(s.leastCost(s.Worked) * float64(units.Credit))
	}
	if !c.TrustsEstimates {
		snapshot.Experience = c.experience(app)
	}
	// The leases of a group that has ended are about to return their holds.
	for _, l := range app.leases {
		if l.group.ended() && !l.Silent {
			snapshot.Returning += l.Hold - l.Rate.Cost(l.elapsed(now))
		}
	}
	return snapshot
}

// viewsOf gives the planner each of a stage's groups that is planned. They share what is known of the tasks' times.
func (c *Core) viewsOf(now time.Time, s *stage, planned []*group, sites []planning.Site) (views []planning.StageSnapshot) {
	common := planning.StageSnapshot{
		Name: s.Name, Reused: s.Reused, Ready: s.open() && s.hasInputs(), Exclusions: c.exclusions(s), Cut: s.cutTasks(),
		InputSize: s.inputSize(), SitesWithInputs: slices.Clone(s.sitesWithInputs), Carried: s.carriedFrom(),
		Evidence: s.evidence(), Model: s.keptModel(now), MayStart: -1,
	}
	if s.LeastRate == 0 {
		s.LeastRate = s.meanOverGroups(func(g *group) market.Rate {
			return planning.LeastRate(planning.StageSnapshot{Stage: g.spec(), Exclusions: common.Exclusions}, sites, s.app.class())
		})
	}
	common.LeastRate, common.Evidence.Running = s.LeastRate, s.savedRuns()
	if common.Model == nil {
		common.Evidence.Running = append(common.Evidence.Running, s.runsSoFar(now)...)
	}
	if c.TrustsEstimates && s.Estimate > 0 {
		common.Evidence.Own, common.Evidence.Past, common.Evidence.Running = nil, nil, nil
	}
	for _, source := range s.sources() {
		for at, g := range planned {
			if g.stage == source {
				common.After = append(common.After, at)
			}
		}
	}
	for _, g := range planned {
		if g.stage == s {
			common.Sibling = len(views) > 0
			views = append(views, g.view(now, common))
		}
	}
	if s.app.Measuring && s.app.attended {
		s.shareSample(views)
	}
	return views
}

// runsSoFar gives lower bounds on the times of the tasks that run.
func (s *stage) runsSoFar(now time.Time) (runs []predict.Run) {
	for _, g := range s.groups {
		for _, l := range g.plannedLeases() {
			for _, task := range l.view(now).Running {
				if !task.Speculative {
					run := s.run(task.Index, &l.Lease, task.For)
					run.Cut = true
					runs = append(runs, run)
				}
			}
		}
	}
	return runs
}

// view adds a group's tasks and leases to what its whole stage has in common.
func (g *group) view(now time.Time, snap planning.StageSnapshot) planning.StageSnapshot {
	s := g.stage
	snap.Stage, snap.Which, snap.Refusals = g.spec(), g.describe(), maps.Clone(g.refusals)
	snap.Unfinished, snap.Unstarted = g.among(s.unfinished), g.among(s.waiting)
	if g.Group != nil {
		snap.Bands = g.Bands
		snap.Cut = slices.DeleteFunc(slices.Clone(snap.Cut), func(task planning.CutTask) bool { return !g.Tasks.Has(task.Index) })
	}
	if each := &s.each; each.source != nil {
		later := g.among(each.blocked).Without(each.skipped)
		snap.Unfinished, snap.Unstarted, snap.Blocked = snap.Unfinished.Without(each.skipped), snap.Unstarted.Union(later), later.Without(each.due)
		// The group is not ready while all its tasks wait for their inputs, which decide where they should run.
		snap.Ready = snap.Ready && later.Len() < snap.Unfinished.Len()
	}
	leases := g.plannedLeases()
	snap.Leases = slices.Grow(snap.Leases, len(leases))
	for _, l := range leases {
		view := l.view(now)
		if l.Lead != 0 {
			view = l.asCoAllocation(now, view)
		}
		// Assignments at a site that is away cannot be recalled, so no plan can move them.
		for _, assignment := range l.Assignments {
			if !assignment.running() && !assignment.Speculative && !l.site.away(now) {
				snap.Unstarted.Add(assignment.Task)
			}
		}
		snap.Leases = append(snap.Leases, view)
	}
	return snap
}

func (l *lease) view(now time.Time) planning.Lease {
	elapsed := l.elapsed(now)
	view := planning.Lease{
		Site: l.site.id.Name, Cluster: l.Cluster, Slots: l.Slots, Cores: l.Cores, Ranks: l.Shape.Ranks, Rate: l.Rate,
		Left: l.limit() - elapsed, Held: l.Rate.Cost(l.Paid - elapsed), Started: l.started(), Closed: l.stopping() || l.draining() || l.site.away(now), Limit: l.limit(),
	}
	if !view.Started {
		// A lease that is a minute late is expected to need another minute.
		late := l.lateness(now)
		view.StartsIn, view.Overdue = max(l.expectedStart.Sub(now), late, 0), late > 0
		if l.Lead == 0 && !l.site.sellsFreely(l.Cluster) {
			// Where others compete, the longer a lease has waited the longer it is likely to go on waiting.
			view.StartsIn = max(view.StartsIn, now.Sub(l.Bought)-l.site.prefetchTime())
		}
	}
	for _, assignment := range l.Assignments {
		if assignment.running() {
			// Only what the worker has confirmed counts: the task may have ended since.
			view.Running = append(view.Running, planning.RunningTask{
				Index: assignment.Task, Speculative: assignment.Speculative, LostWork: l.stage.tried[assignment.Task].lostWork,
				For: assignment.From.timeOn(&l.Lease) + max(l.Elapsed-assignment.Since, 0),
			})
		}
	}
	return view
}

// accrued gives what an application's open leases have used of their holds.
func (a *application) accrued(now time.Time) units.Credits {
	var accrued units.Credits
	for _, l := range a.leases {
		accrued += l.Rate.Cost(l.elapsed(now))
	}
	return accrued
}
