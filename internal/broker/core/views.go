package core

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Record gives a copy of an application's stored state.
func (c *Core) Record(id ApplicationID) (Application, error) {
	app, err := c.find(id)
	if err != nil {
		return Application{}, err
	}
	record := app.Application
	record.Sites, record.Stages = slices.Clone(record.Sites), slices.Clone(record.Stages)
	return record, nil
}

// Status gives the progress and the money of an application.
func (c *Core) Status(now time.Time, id ApplicationID) (api.Status, error) {
	app, err := c.find(id)
	if err != nil {
		return api.Status{}, err
	}
	return c.status(now, app), nil
}

// Listing picks up to Limit applications that come after an ID, in its order. An empty Account is every account.
type Listing struct {
	Account     market.Account
	After       ApplicationID
	Limit       int
	NewestFirst bool
}

// Statuses gives a page of applications.
func (c *Core) Statuses(now time.Time, pick Listing) api.StatusPage {
	page := api.StatusPage{Applications: []api.Status{}}
	first, _ := c.indexOf(pick.After + 1)
	listed := slices.All(c.applications[first:])
	if pick.NewestFirst {
		end, _ := c.indexOf(cmp.Or(pick.After, math.MaxInt64))
		listed = slices.Backward(c.applications[:end])
	}
	for _, app := range listed {
		if pick.Account != "" && app.Account != pick.Account {
			continue
		}
		if len(page.Applications) == pick.Limit {
			page.Next = page.Applications[pick.Limit-1].ID
			break
		}
		page.Applications = append(page.Applications, c.status(now, app))
	}
	return page
}

func (c *Core) status(now time.Time, app *application) api.Status {
	status := api.Status{
		ID: app.ID.String(), Name: app.Name, Account: string(app.Account), Grid: string(app.Grid), State: app.state(now),
		Tasks:  api.TaskCounts{Total: app.Total, Done: app.Done, Failed: app.Failed, Reused: app.reused()},
		Budget: app.Budget, Spent: app.Spent, Held: app.held, Accrued: app.accrued(now),
		Submitted: app.Submitted, Deadline: app.Deadline, Ended: app.Ended,
		Sites: app.siteShares(), OpenLeases: len(app.leases),
		NeedsGrant: app.NeedsGrant && app.Outcome == api.OutOfBudget, StoppedEarly: app.StoppedEarly && app.Outcome == api.Failed,
		Paused: app.paused(), Reason: app.reason(now), Out: app.Out,
		Notes: app.Notes, Cleaned: app.Cleaned, Source: app.Source, Key: app.Key, Interactive: app.interactiveStatus(now), Open: app.accepting(),
		Class: app.class(), Admission: app.Admission, Quoted: app.Quoted, InputsVersion: app.inputsVersion(), Retried: app.Retried,
		Origin: fmt.Sprintf("%s-%s-%d", c.Broker, app.ID, app.Submitted.Unix()),
	}
	status.Oversized, status.Sampled = app.oversized(), app.Measuring && status.Paused
	status.NeedsAllocation = app.NeedsAllocation && (app.Outcome == api.OutOfBudget || app.Outcome == "" && status.Paused && app.Admission == api.Refused)
	status.Grace = units.Seconds(app.grace())
	for i, s := range app.Stages {
		counts := api.TaskCounts{Total: s.Total, Done: s.Done, Failed: s.Failed, Reused: s.Reused, Checkpointed: app.checkpointed(i)}
		status.Tasks.Checkpointed += counts.Checkpointed
		if s.Name != "" {
			status.Stages = append(status.Stages, api.StageStatus{Name: s.Name, Offset: s.Offset, Discard: s.Discard, Tasks: counts})
		}
	}
	for _, l := range app.leases {
		if l.Silent {
			// Nobody knows whether its tasks still run.
			status.SilentLeases++
			continue
		}
		running := l.running()
		status.Tasks.Running += running
		if l.StageName != "" {
			status.Stages[l.Stage].Tasks.Running += running
		}
	}
	if app.buying() && !app.dependsOnSilentSite(now) && !app.lacksHeldMoney(now) {
		status.ExpectedEnd, status.ExpectedCost = app.plan.expectedEnd, app.plan.expectedCost
		status.Chance, status.Warning = app.plan.chance, app.plan.warning
		if !status.ExpectedEnd.IsZero() {
			status.Forecast = app.plan.forecast
		}
	}
	status.Advice = c.advise(now, app, status)
	switch {
	case app.Deadline.IsZero():
	case app.Outcome != "" && app.Outcome != api.OutOfBudget:
		status.DeadlineMet = new(app.Outcome == api.Done && !app.Ended.After(app.Deadline))
	case now.After(app.Deadline):
		status.DeadlineMet = new(false)
	}
	return status
}

// state holds an outcome back until the bill is final, unless the user asked
// for it, or the sites that could make it final are away or slow.
func (a *application) state(now time.Time) api.State {
	slow := !a.settlingSince.IsZero() && now.Sub(a.settlingSince) > SettleTimeout+a.grace()
	settling := func(l *lease) bool { return !slow && !l.Silent && (l.site.id.Grid != SharedGrid || !l.site.away(now)) }
	switch {
	case a.Outcome == api.Cancelled, a.Outcome != "" && !slices.ContainsFunc(a.leases, settling):
		return a.Outcome
	case a.Outcome != "", a.attended && slices.ContainsFunc(a.leases, (*lease).started):
		return api.Running
	}
	return api.Waiting
}

// reason says what, if anything, keeps an application from going as fast as planned.
func (a *application) reason(now time.Time) string {
	if silence := a.describeSilence(now); silence != "" {
		return silence
	}
	for _, s := range a.stages {
		if failure := cmp.Or(s.carrying.failure, s.each.failure); failure != "" && a.buying() {
			return fmt.Sprintf("the inputs of stage %s cannot be gathered: %s", s.Name, failure)
		}
	}
	if at := slices.IndexFunc(a.leases, func(l *lease) bool { return l.lingers != "" }); at >= 0 && a.Reason == "" {
		return fmt.Sprintf("a lease on %s stays open: %s", a.leases[at].clusterName(), a.leases[at].lingers)
	}
	switch {
	case a.Outcome != "":
		return a.Reason
	case a.awaitsTasks():
		return "it is open, and waits for tasks"
	case !a.attended && slices.ContainsFunc(a.leases, func(l *lease) bool { return l.started() && !l.stopping() }):
		return "no process is running it, but its open leases may have worked on; resume or cancel brings these figures up to date"
	case !a.attended:
		return cmp.Or(a.Reason, "no process is running it")
	case a.plan.reason != "" && !(a.Open && a.stages[0].waiting.Len() == 0):
		return a.plan.reason
	case !a.Deadline.IsZero() && a.plan.expectedEnd.After(a.Deadline):
		return "no plan meets the deadline any more; it goes on as fast as the sites and the money allow"
	case len(a.leases) > 0 && a.state(now) == api.Waiting && now.Sub(a.leases[0].Bought) > time.Second:
		return fmt.Sprintf("its first lease, on %s, waits: %s", a.leases[0].clusterName(), a.leases[0].Reason)
	}
	return ""
}

const mostLeasesExplained = 100

// Explain says what an application is waiting for.
func (c *Core) Explain(now time.Time, id ApplicationID) (api.Explanation, error) {
	app, err := c.find(id)
	if err != nil {
		return api.Explanation{}, err
	}
	usual := map[api.State]string{
		api.Waiting: "its leases are about to start",
		api.Running: "it runs as planned; tasks that have not started wait for a free slot in its leases",
		api.Done:    "every task has succeeded",
	}
	explanation := api.Explanation{
		ID: id.String(), State: app.state(now), Reason: cmp.Or(app.reason(now), usual[app.state(now)]),
		Leases: []api.Lease{}, Clusters: append([]api.Verdict{}, app.plan.verdicts...), Planned: app.planned(), Failures: app.Failures, Paused: app.paused(),
		Spending: app.Spending,
	}
	for _, s := range app.unfinishedStages() {
		if before := s.blockedBy(); before != nil && app.Outcome == "" {
			explanation.Reason += fmt.Sprintf("; stage %s waits for %s", s.Name, before.Name)
			break
		}
	}
	explanation.Cores, explanation.MoreLeases = map[string]int{}, max(len(app.leases)-mostLeasesExplained, 0)
	for _, l := range app.leases {
		explanation.Cores[l.site.id.Name] += l.Cores
		if len(explanation.Leases) == mostLeasesExplained {
			continue
		}
		described := l.Describe()
		if l.outOfTouch(now) {
			described.Reason = "its site does not report, so it is not known whether it runs"
		} else if l.lingers != "" {
			described.Reason = l.lingers
		} else if l.suspended {
			described.Reason = "suspended, at no charge, while other leases have their turn"
		} else if l.started() {
			described.Reason = fmt.Sprintf("busy slots: %d of %d", l.running(), l.Slots)
		}
		explanation.Leases = append(explanation.Leases, described)
	}
	return explanation, nil
}

// planned gives the latest placement of each stage that is under way.
func (a *application) planned() (all []api.Planned) {
	for _, s := range a.stages {
		if !a.buying() || s.ended() {
			continue
		}
		placement := map[string]int{}
		for _, g := range slices.DeleteFunc(slices.Clone(s.groups), (*group).ended) {
			for name, tasks := range g.placement {
				placement[name] += tasks
			}
		}
		for _, name := range slices.Sorted(maps.Keys(placement)) {
			site, cluster, _ := strings.Cut(name, "/")
			all = append(all, api.Planned{Stage: s.Name, Site: site, Cluster: cluster, Tasks: placement[name]})
		}
	}
	return all
}

// shownState is the state in the three words that users see.
func (l *Lease) shownState() string {
	switch {
	case l.Settled():
		return "settled"
	case l.started():
		return "running"
	}
	return "queued"
}

// Describe gives a lease as users see it.
func (l *Lease) Describe() api.Lease {
	return api.Lease{
		ID: strconv.FormatInt(int64(l.ID), 10), Stage: l.StageName, Site: l.Site.Name, Cluster: l.Cluster, State: l.shownState(), Job: l.Job,
		Cores: l.Cores, BilledCores: l.BilledCores, Price: l.Price, Paid: units.Seconds(l.Paid), Elapsed: units.Seconds(l.Elapsed),
		Hold: l.Hold, Charge: l.Charge, Refund: l.Refund, Penalty: l.Compensation, Class: l.Class, Attempts: l.Attempts, Bought: l.Bought, Reason: l.Reason,
		InBillingUnits: l.InBillingUnits, Manager: l.describeRecord(),
	}
}

// ActiveGrids lists the grids that leases are bought or open on, some more than once.
func (c *Core) ActiveGrids() (grids []GridID) {
	for _, app := range c.active {
		if app.attended || len(app.leases) > 0 {
			grids = append(grids, app.Grid)
		}
	}
	return grids
}

// GridsWithLeases lists the grids on which an application has open leases.
func (c *Core) GridsWithLeases(id ApplicationID) (grids []GridID) {
	if app, err := c.find(id); err == nil {
		for _, l := range app.leases {
			if !slices.Contains(grids, l.site.id.Grid) {
				grids = append(grids, l.site.id.Grid)
			}
		}
	}
	return grids
}

func (a *application) paused() bool { return !a.attended && a.Outcome == "" && !a.awaitsTasks() }
