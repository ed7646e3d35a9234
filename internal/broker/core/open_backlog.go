package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// The tasks of an open application are grouped by what they ask of a lease, and leases are bought for each group.

const (
	// backlogWindow is how many of the oldest waiting tasks are looked at, which bounds the work of a plan and of a report.
	backlogWindow = 10_000
	// openReplanInterval is short, as somebody waits for each task and a plan is cheap.
	openReplanInterval = 250 * time.Millisecond
	// A lease asks its manager for unknownLength if its tasks have no estimate, and else for at least leastLength.
	unknownLength, leastLength = 8 * time.Hour, time.Hour
	// backlogsKept is how many backlogs with no task are remembered, with their tasks' times.
	backlogsKept = 100
)

// backlog is the tasks of one request. Its group stands in for them: with a stage of its own, it has their spec
// and says where they cannot run, but lists no tasks.
type backlog struct {
	*group
	request planning.Request
	// runtime is a moving average, and zero until a task has ended.
	runtime time.Duration
}

// requestOf gives the request of a task, of which an attempt was cut after ran.
func (s *stage) requestOf(task api.NewTask, ran time.Duration) planning.Request {
	asked := s.spec.Resources
	r := planning.Request{
		Cores: cmp.Or(task.Cores, asked.Cores, 1), Memory: cmp.Or(task.Memory, asked.Memory), GPUs: cmp.Or(task.GPUs, asked.GPUs),
		Workdir: task.Workdir, Here: task.Here, Length: unknownLength,
	}
	estimate := cmp.Or(task.Estimate, s.spec.Estimate).Duration()
	if estimate > 0 {
		r.Length = leastLength
	}
	// Lengths double, so that tasks with like estimates share leases.
	for r.Length < min(max(4*estimate, 4*ran, 2*s.spec.Walltime.Duration()), units.MaxDuration) {
		r.Length *= 2
	}
	return r
}

// request gives that of a task that may yet run.
func (s *stage) request(task int) planning.Request {
	return s.requestOf(s.intake.tasks[task].NewTask, s.tried[task].cut.Ran)
}

// leastTime is what a task is known to need, by its estimate or by an attempt that was cut.
func (s *stage) leastTime(task int) time.Duration {
	return max(cmp.Or(s.intake.tasks[task].Estimate, s.spec.Estimate).Duration(), s.tried[task].cut.Needs())
}

// newBacklog gives the backlog of a request, or a new one that is not kept.
func (s *stage) newBacklog(r planning.Request) *backlog {
	if known := s.intake.backlogs[r]; known != nil {
		return known
	}
	spec := *s.spec
	spec.Resources.Cores, spec.Resources.Memory, spec.Resources.GPUs = r.Cores, r.Memory, r.GPUs
	if r.Workdir != "" {
		spec.Workdir, spec.Here = map[string]string{api.AnySite: r.Workdir}, r.Here
	}
	standIn := &stage{Stage: s.Stage, taskQueue: &taskQueue{spec: &spec, data: s.data}, app: s.app}
	standIn.makeGroups()
	return &backlog{group: standIn.groups[0], request: r}
}

func (s *stage) backlog(r planning.Request) *backlog {
	s.intake.backlogs[r] = s.newBacklog(r)
	return s.intake.backlogs[r]
}

// boughtFor gives the group whose spec says what a lease's tasks ask for, and which knows where they cannot run.
func (l *lease) boughtFor() *group {
	if l.app.Open {
		return l.stage.backlog(l.Request).group
	}
	return l.group
}

// oldestWaiting yields the waiting tasks within the backlogWindow.
func (s *stage) oldestWaiting(yield func(task int) bool) {
	seen := 0
	for task := range s.waiting.All() {
		if seen++; seen > backlogWindow || !yield(task) {
			return
		}
	}
}

// noteRuntime learns from an attempt in a lease of an open application.
func (l *lease) noteRuntime(runtime time.Duration) {
	const memory = 8
	b := l.stage.backlog(l.Request)
	usual := cmp.Or(b.runtime, runtime)
	b.runtime = max(usual+(runtime-usual)/memory, 1)
}

// whyNowhere says why no cluster will ever take the tasks of a backlog. It is empty if one may.
func (c *Core) whyNowhere(now time.Time, b *backlog) string {
	app := b.stage.app
	sites := c.grids[app.Grid]
	unknown := func(s *site) bool {
		f := b.stage.findingAt(s)
		return f != nil && (f.pending() || f.mayBeMended(now)) || len(s.catalogue.Offers) == 0 && b.stage.exclusion(s) == ""
	}
	if len(sites) == 0 || slices.ContainsFunc(sites, unknown) || c.someOfferFits(b.group, func(*site, market.Offer) bool { return true }) {
		return ""
	}
	var reasons []string
	for _, s := range sites {
		if reason := cmp.Or(s.whyBarred(app), b.stage.exclusion(s)); reason != "" {
			reasons = append(reasons, fmt.Sprintf("at %s, %s", s.id.Name, reason))
			continue
		}
		for _, offer := range s.catalogue.Offers {
			name := planning.ClusterName(s.id.Name, offer.Cluster)
			reason := cmp.Or(b.refusals[name], planning.WhyNotFor(b.spec(), offer, slices.Values(s.catalogue.Offers), s.catalogue.MaxCores), "its manager cannot enforce the class")
			reasons = append(reasons, fmt.Sprintf("on %s, %s", name, reason))
		}
	}
	return truncate("no cluster can take the task: " + strings.Join(reasons, "; "))
}

// waitingByBacklog groups the oldest waiting tasks. The backlogs are in the order of their first tasks.
func (s *stage) waitingByBacklog() (order []*backlog, waiting map[*backlog]*taskset.Set) {
	waiting = map[*backlog]*taskset.Set{}
	var b *backlog
	for task := range s.oldestWaiting {
		if r := s.request(task); b == nil || r != b.request {
			b = s.backlog(r)
		}
		if waiting[b] == nil {
			order, waiting[b] = append(order, b), &taskset.Set{}
		}
		waiting[b].Add(task)
	}
	return order, waiting
}

// requestOpenPlan makes a snapshot with a stage for each backlog that has waiting tasks.
func (c *Core) requestOpenPlan(now time.Time, request *PlanRequest) {
	app, s := request.app, request.app.stages[0]
	order, waiting := s.waitingByBacklog()
	request.backlogs, request.Snapshot = order, c.snapshotOfSites(now, app, func(l *lease) int {
		return 1 + slices.IndexFunc(order, func(b *backlog) bool { return l.app == app && b.request == l.Request })
	})
	for _, b := range order {
		c.askSites(now, app.Grid, app.Account, b.spec(), func(f *finding) bool { return f.mayBeMended(now) })
		request.Snapshot.Stages = append(request.Snapshot.Stages, c.viewBacklog(now, s, b, *waiting[b]))
	}
	if len(s.intake.backlogs) > len(order)+backlogsKept {
		maps.DeleteFunc(s.intake.backlogs, func(_ planning.Request, b *backlog) bool { return waiting[b] == nil })
	}
}

func (c *Core) viewBacklog(now time.Time, s *stage, b *backlog, waiting taskset.Set) planning.StageSnapshot {
	view := planning.StageSnapshot{
		Stage: b.spec(), Ready: true, MayStart: -1, Exclusions: c.exclusions(b.stage), Refusals: maps.Clone(b.refusals),
		InputSize: s.inputSize(), SitesWithInputs: slices.Clone(s.sitesWithInputs),
		Backlog: planning.Backlog{Waiting: waiting.Len(), Least: units.MaxDuration, Length: b.request.Length},
	}
	load := &view.Backlog
	for task := range waiting.All() {
		load.Least = min(load.Least, s.leastTime(task))
	}
	load.TaskTime = cmp.Or(b.runtime, load.Least)
	for _, l := range s.groups[0].plannedLeases() {
		if l.Request != b.request {
			continue
		}
		lease := l.view(now)
		for _, task := range lease.Running {
			// A task that has only just started says nothing of an unknown time.
			if load.TaskTime > 0 || task.For > time.Second {
				load.TaskTime = max(load.TaskTime, task.For)
			}
		}
		if lease.Running = nil; !lease.Closed {
			load.Assigned += len(l.Assignments)
		}
		view.Leases = append(view.Leases, lease)
	}
	view.Unfinished, view.Evidence = taskset.Upto(load.Waiting+load.Assigned), predict.Evidence{Estimate: load.TaskTime}
	return view
}

// applyOpenPlan buys what a plan for an open application proposes, and fails the tasks that can run nowhere.
func (c *Core) applyOpenPlan(now time.Time, request *PlanRequest, proposal planning.Proposal) {
	app, s := request.app, request.app.stages[0]
	app.plan.adopt(now, request, proposal)
	app.plan.replanInterval = openReplanInterval
	c.withdrawBids(app)
	unchanged := request.unchangedSites()
	order, waiting := s.waitingByBacklog()
	for i, part := range proposal.Parts {
		if b := request.backlogs[i]; waiting[b] != nil {
			for j := range part.Purchases {
				part.Purchases[j].Request = b.request
			}
			c.purchase(now, s.groups[0], part.Purchases, unchanged)
		}
	}
	for _, b := range order {
		hasLease := slices.ContainsFunc(app.leases, func(l *lease) bool { return l.Request.Serves(b.request) && l.takesCores() })
		if reason := c.whyNowhere(now, b); reason != "" && !hasLease && app.Outcome == "" {
			c.withdraw(now, s, *waiting[b], reason)
			// The next such task gets a new try, as its user may have mended the cause.
			delete(s.intake.backlogs, b.request)
		}
	}
	for _, l := range app.leases {
		// A lease that only stands by holds money that a task needs.
		if proposal.OutOfBudget && l.started() && len(l.Assignments) == 0 {
			c.stop(l)
		}
	}
	if app.buying() && s.waiting.Len() > 0 {
		c.stopIfStuck(now, request, proposal.Verdict)
	}
}
