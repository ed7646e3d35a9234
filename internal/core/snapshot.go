package core

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/internal/core/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// snapshot copies out all that a plan for an application depends on.
func (c *Core) snapshot(now time.Time, app *application) planning.Snapshot {
	w := app.work
	s := planning.Snapshot{
		Now: now, Deadline: app.Deadline, Optimize: app.objective(), Algorithm: app.Algorithm,
		Stage: w.stage, Unfinished: w.unfinished.Clone(), Unstarted: w.waiting.Clone(), Cut: w.cutTasks(),
		Evidence: predict.Evidence{Own: w.own.Clone(), Past: w.past, Estimate: w.stage.Estimate.Duration()},
	}
	purse := c.purse(app)
	s.Free, s.Capped, s.ByBalance = purse.free, purse.capped, purse.byBalance
	for _, l := range app.leases {
		view := l.view(now)
		for _, task := range view.Running {
			run := w.run(task.Index, &l.Lease, task.For)
			run.Cut = true
			s.Evidence.Running = append(s.Evidence.Running, run)
		}
		// Stock at a site that is away cannot be taken back, so no plan can place it.
		for _, handout := range l.Stock {
			if !handout.running() && !l.site.away(now) {
				s.Unstarted.Add(handout.Task)
			}
		}
		s.Leases = append(s.Leases, view)
	}
	for _, site := range c.grids[app.Grid] {
		s.Sites = append(s.Sites, site.view(now, app))
	}
	return s
}

func (l *lease) view(now time.Time) planning.Lease {
	elapsed := l.elapsed(now)
	view := planning.Lease{
		Site: l.site.id.Name, Cluster: l.Cluster, Slots: l.Slots, Rate: l.Rate,
		Left: l.Paid - elapsed, Started: l.started(), Closed: l.Stop || l.site.away(now), Terms: l.Terms,
	}
	if !view.Started {
		// A lease that is late is expected to be as late again.
		late := l.lateness(now)
		view.StartsIn, view.Overdue = max(l.expectedStart.Sub(now), late, 0), late > 0
	}
	for _, handout := range l.Stock {
		if handout.running() {
			// Only what the worker has confirmed counts: the task may have ended since.
			view.Running = append(view.Running, planning.RunningTask{Index: handout.Task, For: max(l.Elapsed-handout.Since, 0)})
		}
	}
	return view
}

// view gives what a site has on sale for an application.
func (s *site) view(now time.Time, app *application) planning.Site {
	view := planning.Site{Name: s.id.Name, MaxCores: s.catalogue.MaxCores}
	if !s.admits(app.Account) {
		view.Bar = fmt.Sprintf("the account %s is not on the site's allow list", app.Account)
	}
	for _, offer := range s.catalogue.Offers {
		cluster := planning.Cluster{
			Offer: offer, Age: now.Sub(s.offered), Shut: s.shut(now, offer),
			Queue: s.queues.expect(now, offer.Cluster), Startup: s.startups.expect(now, offer.Cluster),
		}
		for _, l := range s.leases {
			if l.Cluster == offer.Cluster {
				cluster.Taken = append(cluster.Taken, l.takes(now, l.app == app)...)
			}
		}
		view.Clusters = append(view.Clusters, cluster)
	}
	return view
}

// takes gives what a lease takes of each of its nodes, and for how long it is expected to.
func (l *lease) takes(now time.Time, ours bool) []planning.Taken {
	use := market.Use{Resources: l.Shape.Resources.Times(l.Slots)}
	if !l.Stop {
		use.For = max(l.expectedEnd.Sub(now), 0)
	}
	taken := make([]planning.Taken, l.Shape.Nodes)
	for i := range taken {
		if taken[i].Ours, taken[i].Use = ours, use; i < len(l.Nodes) {
			taken[i].Node = l.Nodes[i]
		}
	}
	return taken
}

// accrued gives what an application's open leases have used of their holds.
func (a *application) accrued(now time.Time) units.Credits {
	var accrued units.Credits
	for _, l := range a.leases {
		accrued += l.Rate.Cost(l.elapsed(now))
	}
	return accrued
}
