package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// noClusterTimeout is how long an application on the user's own grid waits, when no cluster takes its tasks, before it is paused.
const noClusterTimeout = 10 * time.Second

// plan is what is kept of an application's latest plan. None of it is stored.
type plan struct {
	replanSchedule
	expectedEnd time.Time
	// expectedCost is for the whole application, or nil.
	expectedCost *units.Credits
	// expectedAt has the part of that for each site, if any site has a cap.
	expectedAt map[string]units.Credits
	// bears is the cost of the largest application that this one's leases give way to.
	bears   units.Credits
	chance  *float64
	warning *api.Warning
	// remedies goes with warning, and forecast with expectedEnd.
	remedies []api.Advice
	forecast *api.Forecast
	reason   string
	verdicts []api.Verdict
	// unsuppliedSince is when the application began to have no lease and no cluster to buy from. It is zero otherwise.
	unsuppliedSince time.Time
	sketches        sketches
	// linedUp is when the plan put the application in line. It is zero if it did not.
	linedUp time.Time
}

// PlanRequest is a snapshot for the planner, with what ApplyPlan needs to check the answer.
type PlanRequest struct {
	Snapshot planning.Snapshot
	app      *application
	// groups and leases are in the order of the snapshot's Stages. idle marks the leases that had nothing to run.
	groups []*group
	leases [][]*lease
	idle   map[*lease]bool
	// backlogs takes the place of groups and leases for an open application.
	backlogs []*backlog
	// purchases counts the leases bought at each site before the snapshot. It shows whether another plan has bought there since.
	purchases map[*site]int
	premises
}

// NextPlan gives a snapshot of the application that has waited longest for a
// plan, or nil. Each request must come back through ApplyPlan.
func (c *Core) NextPlan(now time.Time) *PlanRequest {
	app := c.nextToPlan()
	if app == nil || app.plan.next().After(now) || c.awaitsOffers(now, app) {
		return nil
	}
	app.plan.replanSchedule = replanSchedule{pending: true, taken: now, replanInterval: app.plan.replanInterval}
	request := &PlanRequest{app: app, idle: map[*lease]bool{}, purchases: map[*site]int{}}
	for _, s := range c.grids[app.Grid] {
		request.purchases[s] = s.purchases
	}
	if app.Open {
		c.requestOpenPlan(now, request)
		return request
	}
	groups, later := app.groupsToPlan(now)
	request.groups, request.premises, request.Snapshot = groups, app.premises(), c.snapshot(now, app, groups)
	request.Snapshot.Later = later
	for _, g := range request.groups {
		request.leases = append(request.leases, g.plannedLeases())
	}
	for _, l := range app.leases {
		request.idle[l] = l.started() && len(l.Assignments) == 0
	}
	return request
}

// ApplyPlan takes the planner's answer. The world has moved since the snapshot,
// so money and capacity are checked again, and what no longer holds is left out.
func (c *Core) ApplyPlan(now time.Time, request *PlanRequest, proposal planning.Proposal, failure error) {
	app := request.app
	app.plan.pending, app.plan.due = false, now.Add(minReplanInterval)
	app.plan.linedUp = time.Time{}
	switch {
	case !app.buying():
		return
	case failure != nil:
		app.plan.reason = "the planner failed: " + failure.Error()
		c.pauseIfNoCluster(now, app, true)
		return
	case app.Open:
		c.applyOpenPlan(now, request, proposal)
		return
	case c.dropGuessedTurns(now, request, proposal):
		app.plan.stale = true
		return
	}
	switch {
	case proposal.NeedsAllStages:
		app.plan.sketches, app.plan.stale = sketches{}, true
		return
	case len(request.Snapshot.Later) > 0:
		// The forecast stays that of the last plan of all the stages.
		app.plan.reason, app.plan.verdicts, app.plan.due = proposal.Reason, proposal.Clusters, app.plan.sketches.until
	default:
		app.plan.adopt(now, request, proposal)
		app.plan.keepSketches(request, proposal)
	}
	c.requote(request, proposal.Outlook)
	if c.endSample(app, request.Snapshot, proposal) {
		return
	}
	c.withdrawBids(app)
	if proposal.Resume > 0 {
		for _, l := range app.leases {
			c.drain(l)
		}
	}
	if c.lineUp(now, app, proposal) {
		return
	}
	unchanged := request.unchangedSites()
	for i, part := range proposal.Parts {
		g := request.groups[i]
		// A retry since the snapshot may have loaded the stages anew, or made this one wait again.
		if s := g.stage; part.Kinds != nil && app.stages[s.number] == s && s.open() && s.hasInputs() {
			g.kinds, g.placement, g.fullSites = part.Kinds, part.Placement, part.FullSites
			for j, l := range request.leases[i] {
				c.applyShare(request.Snapshot.Now, l, part.Shares[j], request.idle[l])
			}
			s.keepModel(request.Snapshot.Now, part.Model)
			c.purchase(now, g, part.Purchases, unchanged)
			c.speculate(s, part.Stragglers)
		}
	}
	if proposal.Displaces {
		c.makeRoom(now, app)
	}
	if (proposal.NoCluster || proposal.OutOfBudget) && len(app.leases) == 0 && c.onSharedGrid(app) {
		c.spaceOutRetries(now, app)
	}
	c.stopIfStuck(now, request, proposal.Verdict)
}

// unchangedSites marks those at which no other plan has bought since the snapshot.
func (r *PlanRequest) unchangedSites() map[*site]bool {
	unchanged := map[*site]bool{}
	for s, count := range r.purchases {
		unchanged[s] = s.purchases == count
	}
	return unchanged
}

// stopIfStuck ends or pauses an application for which a plan has found no money, or no cluster.
func (c *Core) stopIfStuck(now time.Time, request *PlanRequest, verdict planning.Verdict) {
	app := request.app
	if verdict.OutOfBudget && !app.sampling() && !app.plan.stale && app.plan.requestedAt.IsZero() && len(app.leases) == 0 {
		c.runOutOfMoney(now, app, request.Snapshot, verdict)
		return
	}
	c.pauseIfNoCluster(now, app, verdict.NoCluster)
}

// runOutOfMoney ends an application that can buy nothing, unless money may yet return to its account or to an allocation.
func (c *Core) runOutOfMoney(now time.Time, app *application, snapshot planning.Snapshot, verdict planning.Verdict) {
	const tooLittle = "cannot buy a lease long enough for one more task"
	money, caps := c.fundsOf(app), snapshot.DescribeCaps()
	app.NeedsAllocation = boundByAllocations(snapshot)
	// The account's balance is not what is short, if the allocations end before it.
	money.byBalance = money.byBalance && !app.NeedsAllocation
	app.NeedsGrant = money.byBalance
	switch awaited := c.awaitedAllocation(now, app); {
	case awaited != "":
		app.plan.reason = fmt.Sprintf("other applications hold or need the allocation of %s; it goes on with what they leave", awaited)
	case !money.byBalance && caps != "":
		if money.capped && !app.NeedsAllocation {
			caps += fmt.Sprintf("; %s in all", money.free)
		}
		c.end(now, app, api.OutOfBudget, fmt.Sprintf("what is left %s: %s", tooLittle, caps))
	case !money.byBalance:
		c.end(now, app, api.OutOfBudget, fmt.Sprintf("the %s credits that are left %s", money.free, tooLittle))
	case !c.nextRefill(app.Account).IsZero():
		app.plan.reason = "it waits for the account's allowance, at " + c.nextRefill(app.Account).Format(time.DateTime+" MST")
	case c.ledger.Held(app.Account)+c.setAside(app) == 0:
		c.end(now, app, api.OutOfBudget, fmt.Sprintf("the %s credits of account %s %s; it needs a grant", money.free, app.Account, tooLittle))
	default:
		app.plan.reason = "the account's other applications hold its credits; it goes on as their holds return"
	}
	if app.Outcome == api.OutOfBudget {
		app.Advice, app.RestCost = verdict.Advice, restCost(snapshot, verdict.Outlook)
	}
}

// adopt keeps a proposal's forecast and warning, and sets when to plan next.
func (p *plan) adopt(now time.Time, request *PlanRequest, proposal planning.Proposal) {
	p.reason, p.verdicts = proposal.Reason, proposal.Clusters
	p.expectedEnd, p.expectedCost, p.chance, p.warning, p.bears = time.Time{}, nil, nil, nil, 0
	app, from := request.app, request.Snapshot.Now
	// With no end in sight, plans come less often the longer the first tasks run.
	p.replanInterval = min(now.Sub(app.Submitted)/4, max(app.Deadline.Sub(now)/16, time.Minute))
	if outlook := proposal.Outlook; outlook != nil {
		p.expectedEnd, p.expectedCost = from.Add(outlook.End), new(request.Snapshot.Spent+outlook.Cost)
		p.forecast = forecastOf(request.Snapshot, outlook)
		p.bears, p.expectedAt = outlook.Bears, outlook.CostBySite
		for site := range p.expectedAt {
			p.expectedAt[site] += app.usedAt(from, site)
		}
		// A plan lasts a sixth of the time that is left, but the last ones are not made ever faster.
		p.replanInterval = max(outlook.End, min(max(now.Sub(app.Submitted), app.Deadline.Sub(now))/2, 4*outlook.End)) / 6
		if !app.Deadline.IsZero() {
			p.chance = &outlook.Chance
		}
		// Whoever measures first has only the sample's money at risk, and should not raise a limit on a guess.
		if outlook.Remedy != nil && (!app.Measuring || request.measured) {
			p.warning = warn(app, request.Snapshot, outlook)
			p.remedies = remediesOf(p.warning, proposal.Advice)
		}
	}
	p.replanInterval = min(p.replanInterval, maxReplanInterval)
	if !proposal.NoCluster {
		p.due = now.Add(max(p.replanInterval, minReplanInterval))
	} else {
		p.due = now.Add(max(p.replanInterval/4, minReplanInterval))
	}
	if proposal.Resume > 0 {
		p.due = earlier(p.due, from.Add(proposal.Resume))
	}
}

// applyShare gives a lease its share of a plan, and recalls the assignments that the plan gives to other leases.
func (c *Core) applyShare(planned time.Time, l *lease, share planning.Share, wasIdle bool) {
	if l.Settled() || l.draining() || l.tasksMoved {
		return
	}
	l.quotas, l.expectedEnd = slices.Clone(share.Quotas), planned.Add(share.End)
	l.idleAtPlan = wasIdle && len(l.Assignments) == 0
	// A lease that is about to start may have begun its tasks already, so they are recalled instead.
	if share.Migrate || share.Drop && !l.started() && (len(l.Assignments) == 0 || !l.aboutToStart(planned)) {
		c.stop(l)
	}
	excess := 0
	for _, assignment := range l.Assignments {
		switch k := l.group.kindOf(assignment.Task); {
		case assignment.running() || assignment.Ticket <= l.Recall:
		case k < 0 || k >= len(l.quotas) || l.quotas[k].Tasks == 0:
			excess++
		default:
			l.quotas[k].Tasks--
		}
	}
	// A recall takes back every task that has not started. At a detached site that is
	// a lease's whole share, so a few tasks are not worth it.
	if excess > 0 && !l.outrunsRecall() && (!l.site.catalogue.Detached || 10*excess > len(l.Assignments)) {
		l.quotas, l.Recall = slices.Clone(share.Quotas), l.LastTicket
		c.saveLease(l)
	}
}

// outrunsRecall reports whether a lease's tasks are so short that it will start the few that it has before another lease could.
func (l *lease) outrunsRecall() bool {
	roundTrip := 2 * l.site.prefetchTime()
	return !l.site.catalogue.Detached && l.Worked < roundTrip*time.Duration(l.Attempts) &&
		!slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return a.running() && l.Elapsed-a.Since > roundTrip })
}

// purchase buys the planned leases whose offers still hold. It skips a site
// at which another plan has bought since the snapshot.
func (c *Core) purchase(now time.Time, group *group, purchases []planning.Purchase, unchanged map[*site]bool) {
	stage, app := group.stage, group.stage.app
	if !group.hasUnstarted() {
		return
	}
	stillOnSale := func(name string, planned market.Offer, class market.Class) bool {
		s := c.site(SiteID{app.Grid, name})
		offer, offered := s.offer(planned.Cluster)
		price := s.current(now, offer).For(class, group.spec().Spread.Exclusive).Price
		return unchanged[s] && offered && s.whyBarred(app) == "" && stage.exclusion(s) == "" && (price == planned.Price || offer.Auction > 0) && s.whyUnavailable(now, offer) == ""
	}
	for _, purchase := range purchases {
		bought := true
		switch {
		case purchase.Members != nil:
			bought = !slices.ContainsFunc(purchase.Members, func(m planning.Member) bool { return !stillOnSale(m.Site, m.Offer, app.class()) }) && c.buyCoAllocation(now, group, purchase)
		case !stillOnSale(purchase.Site, purchase.Offer, cmp.Or(purchase.Class, app.class())):
			bought = false
		case purchase.Offer.Auction > 0:
			c.site(SiteID{app.Grid, purchase.Site}).placeBid(now, group, purchase)
		default:
			bought = c.buy(now, group, purchase) != nil
		}
		app.plan.stale = app.plan.stale || !bought
	}
}

// pauseIfNoCluster pauses an application when no cluster of the user's own grid takes its tasks, so that it does not
// wait for ever. It keeps waiting if some task has ended and the grid has an OAR, Slurm or SSH site, which may come back.
func (c *Core) pauseIfNoCluster(now time.Time, app *application, unsupplied bool) {
	switch {
	case !unsupplied || len(app.leases) > 0:
		app.plan.unsuppliedSince = time.Time{}
	case app.plan.unsuppliedSince.IsZero():
		app.plan.unsuppliedSince = now
	case app.Grid != SharedGrid && now.Sub(app.plan.unsuppliedSince) >= noClusterTimeout:
		builtin := !slices.ContainsFunc(c.grids[app.Grid], func(s *site) bool { return s.catalogue.Manager != string(sites.Builtin) || s.catalogue.Detached })
		if builtin || app.ran()+app.Failed == 0 {
			c.pause(app, app.plan.reason)
		}
	}
}
