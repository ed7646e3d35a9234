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

// snapshot copies out all that a plan for some stages of an application depends on.
func (c *Core) snapshot(now time.Time, app *application, stages []*stage) planning.Snapshot {
	purse := c.purse(app)
	snapshot := planning.Snapshot{
		Now: now, Submitted: app.Submitted, NotBefore: app.NotBefore, Deadline: app.Deadline, Optimize: app.objective(), Algorithm: app.Algorithm,
		Running: app.attended, Free: purse.free, Capped: purse.capped, ByBalance: purse.byBalance,
		Class: app.class(), Shared: c.shares(app), Protected: app.Admission == api.Admitted,
	}
	if snapshot.Shared && !c.TrustsEstimates {
		snapshot.Trust = c.trust(app.Account)
	}
	for _, s := range stages {
		work := s.view(now, stages)
		work.Bars = c.bars(s)
		// An estimate that nothing speaks against is planned on, even on trial.
		work.OnTrial = work.OnTrial && (app.Doubted || s.Estimate == 0 || snapshot.Trust != planning.Trust{})
		if c.TrustsEstimates && s.Estimate > 0 {
			work.Evidence.Own, work.Evidence.Past, work.Evidence.Running = nil, nil, nil
		}
		snapshot.Stages = append(snapshot.Stages, work)
	}
	// The leases of a stage that has ended are about to return their holds.
	for _, l := range app.leases {
		if l.stage.ended() && !l.Silent {
			snapshot.Returning += l.Hold - l.Rate.Cost(l.elapsed(now))
		}
	}
	for _, site := range c.grids[app.Grid] {
		snapshot.Sites = append(snapshot.Sites, site.view(now, app, stages))
	}
	return snapshot
}

func (s *stage) view(now time.Time, planned []*stage) planning.StageSnapshot {
	work := planning.StageSnapshot{
		Name: s.Name, Stage: s.spec, Ready: s.open() && s.supplied(),
		Unfinished: s.unfinished.Clone(), Unstarted: s.waiting.Clone(), Cut: s.cutTasks(),
		Evidence:  s.evidence(),
		InputSize: s.inputSize(), Stocked: slices.Clone(s.stocked), LastPlan: s.placement,
		Model: s.keptModel(now), OnTrial: s.onTrial(),
	}
	if each := &s.each; each.source != nil {
		later := each.blocked.Without(each.doomed)
		work.Unfinished, work.Unstarted, work.Blocked = work.Unfinished.Without(each.doomed), work.Unstarted.Union(later), later.Without(each.due)
		// Until some task's files are gathered, it is not known where its work should go.
		work.Ready, work.Carried = work.Ready && later.Len() < work.Unfinished.Len(), s.carriedFrom()
	}
	for _, before := range s.sources() {
		if at := slices.Index(planned, before); at >= 0 {
			work.After = append(work.After, at)
		}
	}
	for _, l := range s.plannedLeases() {
		view := l.view(now)
		if l.Lead != 0 {
			view = l.asJoint(view)
		}
		for _, task := range view.Running {
			if work.Model != nil || task.Speculative {
				continue
			}
			run := s.run(task.Index, &l.Lease, task.For)
			run.Cut = true
			work.Evidence.Running = append(work.Evidence.Running, run)
		}
		// Stock at a site that is away cannot be taken back, so no plan can place it.
		for _, handout := range l.Assignments {
			if !handout.running() && !handout.Speculative && !l.site.away(now) {
				work.Unstarted.Add(handout.Task)
			}
		}
		work.Leases = append(work.Leases, view)
	}
	return work
}

func (l *lease) view(now time.Time) planning.Lease {
	elapsed := l.elapsed(now)
	view := planning.Lease{
		Site: l.site.id.Name, Cluster: l.Cluster, Slots: l.Slots, Cores: l.Cores, Ranks: l.Shape.Ranks, Rate: l.Rate,
		Left: l.limit() - elapsed, Held: l.Rate.Cost(l.Paid - elapsed), Started: l.started(), Closed: l.stopping() || l.draining() || l.site.away(now), Terms: l.Terms,
	}
	if !view.Started {
		// A lease that is late is expected to be as late again.
		late := l.lateness(now)
		view.StartsIn, view.Overdue = max(l.expectedStart.Sub(now), late, 0), late > 0
		if l.app.Admission != "" && l.Lead == 0 && !l.site.sellsFreely(l.Cluster) {
			// A promise cannot count on a wait coming to its end.
			view.StartsIn = max(view.StartsIn, l.expectedStart.Sub(l.Bought)/2, 2*(now.Sub(l.Bought)-l.site.horizon()))
		}
	}
	for _, handout := range l.Assignments {
		if handout.running() {
			// Only what the worker has confirmed counts: the task may have ended since.
			view.Running = append(view.Running, planning.RunningTask{Index: handout.Task, Speculative: handout.Speculative, For: max(l.Elapsed-handout.Since, 0)})
		}
	}
	return view
}

// view gives what a site has on sale for an application.
func (s *site) view(now time.Time, app *application, planned []*stage) planning.Site {
	view := planning.Site{Name: s.id.Name, MaxCores: s.catalogue.MaxCores, Bandwidth: max(s.catalogue.Bandwidth, 0)}
	if !s.admits(app.Account) {
		view.Bar = fmt.Sprintf("the account %s is not on the site's allow list", app.Account)
	}
	for _, offer := range s.catalogue.Offers {
		cluster := planning.Cluster{
			Offer: s.current(now, offer), Age: now.Sub(s.offered), Shut: s.shut(now, offer),
			Queue: s.queues.expect(now, offer.Cluster), Startup: s.startups.expect(now, offer.Cluster), Detached: s.catalogue.Detached,
		}
		for _, l := range s.leases {
			if l.Cluster == offer.Cluster {
				cluster.Taken = l.appendTaken(cluster.Taken, now, app, slices.Index(planned, l.stage)+1)
			}
		}
		view.Clusters = append(view.Clusters, cluster)
	}
	return view
}

// appendTaken adds what a lease takes of each of its nodes, and for how long it is expected to, as an application sees it.
func (l *lease) appendTaken(all []planning.Taken, now time.Time, seenBy *application, work int) []planning.Taken {
	taken := planning.Taken{Work: work, Use: market.Use{Resources: l.Shape.Resources.Times(l.Slots)}}
	taken.Cores = l.Cores / l.Shape.Nodes
	if !l.stopping() && !l.stage.ended() {
		taken.For = max(l.expectedEnd.Sub(now), 0)
	}
	// The manager itself ends best effort for any other class.
	if l.Class == market.BestEffort && seenBy.class() != market.BestEffort {
		taken.For = 0
	}
	taken.Yields = l.yieldsTo(seenBy)
	if taken.Yields {
		taken.YieldsIn = l.yieldsIn()
	}
	for i := range l.Shape.Nodes {
		taken.Node = ""
		if i < len(l.Nodes) {
			taken.Node = l.Nodes[i]
		}
		all = append(all, taken)
	}
	return all
}

// accrued gives what an application's open leases have used of their holds.
func (a *application) accrued(now time.Time) units.Credits {
	var accrued units.Credits
	for _, l := range a.leases {
		accrued += l.Rate.Cost(l.elapsed(now))
	}
	return accrued
}
