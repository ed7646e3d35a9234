package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core/planning"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// planGap keeps a busy application from taking up the planner.
	planGap = 10 * time.Millisecond
	// A plan that nothing has upset is made anew after a twentieth of what is left, within these.
	shortestPlanLife, longestPlanLife = time.Second, time.Minute
	// supplyPatience is how long a run on a grid of its own waits when every cluster fails.
	supplyPatience = 10 * time.Second
)

// plan is what is kept of an application's latest plan. None of it is stored.
type plan struct {
	// stale says that something has happened since the latest snapshot.
	stale bool
	// pending says that a snapshot is with the planner.
	pending     bool
	taken, due  time.Time
	expectedEnd time.Time
	// expectedCost is for the whole application, or nil.
	expectedCost    *units.Credits
	reason          string
	verdicts        []api.Verdict
	unsuppliedSince time.Time
}

func (c *Core) replanGrid(grid GridID, concerned func(*application) bool) {
	for _, app := range c.active {
		if app.Grid == grid && concerned(app) {
			app.plan.stale = true
		}
	}
}

// PlanRequest is a snapshot for the planner, with what Commit needs to check the answer.
type PlanRequest struct {
	Snapshot planning.Snapshot
	app      *application
	// stages and leases go with the snapshot's Works, and idle has the leases that had nothing to run.
	stages    []*stage
	leases    [][]*lease
	idle      map[*lease]bool
	purchases map[*site]int
	// used is what had been spent or run up at the snapshot.
	used units.Credits
}

// NextPlanAt gives when NextPlan will next have a request, if nothing happens until then.
func (c *Core) NextPlanAt() (at time.Time, some bool) {
	if app := c.nextToPlan(); app != nil {
		return app.plan.next(), true
	}
	return time.Time{}, false
}

func (p *plan) next() time.Time {
	if p.stale {
		return p.taken.Add(planGap)
	}
	return p.due
}

func (c *Core) nextToPlan() (first *application) {
	for _, app := range c.active {
		if app.buying() && !app.plan.pending && (first == nil || app.plan.next().Before(first.plan.next())) {
			first = app
		}
	}
	return first
}

// NextPlan gives a snapshot of the application that has waited longest for a
// plan, or nil. Each request must come back through Commit.
func (c *Core) NextPlan(now time.Time) *PlanRequest {
	app := c.nextToPlan()
	if app == nil || app.plan.next().After(now) {
		return nil
	}
	app.plan.stale, app.plan.pending, app.plan.taken = false, true, now
	request := &PlanRequest{
		app: app, stages: app.unfinishedStages(), idle: map[*lease]bool{}, purchases: map[*site]int{}, used: app.Spent + app.accrued(now),
	}
	request.Snapshot = c.snapshot(now, app, request.stages)
	for _, s := range request.stages {
		request.leases = append(request.leases, s.leases())
	}
	for _, l := range app.leases {
		request.idle[l] = l.started() && len(l.Stock) == 0
	}
	for _, s := range c.grids[app.Grid] {
		request.purchases[s] = s.purchases
	}
	return request
}

// Commit takes the planner's answer. The world has moved since the snapshot,
// so money and capacity are checked again, and what no longer holds is left out.
func (c *Core) Commit(now time.Time, request *PlanRequest, proposal planning.Proposal, failure error) {
	app := request.app
	app.plan.pending, app.plan.due = false, now.Add(shortestPlanLife)
	switch {
	case !app.buying():
		return
	case failure != nil:
		app.plan.reason = "the planner failed: " + failure.Error()
		c.giveUpIfUnsupplied(now, app, true)
		return
	}
	app.plan.adopt(now, request, proposal)
	unchanged := map[*site]bool{}
	for s, count := range request.purchases {
		unchanged[s] = s.purchases == count
	}
	for i, part := range proposal.Parts {
		// A retry since the snapshot may have loaded the stages anew, or made this one wait again.
		if s := request.stages[i]; part.Kinds != nil && app.stages[s.number] == s && s.open() && s.supplied() {
			s.kinds, s.placement = part.Kinds, part.Placement
			for j, l := range request.leases[i] {
				c.allot(request.Snapshot.Now, l, part.Shares[j], request.idle[l])
			}
			c.purchase(now, s, part.Purchases, unchanged)
		}
	}
	if proposal.OutOfBudget && !app.plan.stale && len(app.leases) == 0 {
		c.runOutOfMoney(now, app)
		return
	}
	c.giveUpIfUnsupplied(now, app, proposal.Unsupplied)
}

// runOutOfMoney ends an application that can buy nothing, unless refunds are due to its account.
func (c *Core) runOutOfMoney(now time.Time, app *application) {
	const tooLittle = "cannot buy a lease long enough for one more task"
	purse := c.purse(app)
	switch app.NeedsGrant = purse.byBalance; {
	case !purse.byBalance:
		c.end(now, app, api.OutOfBudget, fmt.Sprintf("the %s credits that are left %s", purse.free, tooLittle))
	case c.ledger.Held(app.Account) == 0:
		c.end(now, app, api.OutOfBudget, fmt.Sprintf("the %s credits of account %s %s; it needs a grant", purse.free, app.Account, tooLittle))
	default:
		app.plan.reason = "the account's other applications hold its credits; it goes on as their holds return"
	}
}

func (p *plan) adopt(now time.Time, request *PlanRequest, proposal planning.Proposal) {
	p.reason, p.verdicts = proposal.Reason, proposal.Clusters
	p.expectedEnd, p.expectedCost = time.Time{}, nil
	life := now.Sub(request.app.Submitted) / 20
	if outlook := proposal.Outlook; outlook != nil {
		p.expectedEnd, p.expectedCost = request.Snapshot.Now.Add(outlook.End), new(request.used+outlook.Cost)
		life = outlook.End / 20
	}
	if !proposal.Unsupplied {
		p.due = now.Add(min(max(life, shortestPlanLife), longestPlanLife))
	}
	if start := request.app.NotBefore; start.After(request.Snapshot.Now) {
		p.due = earlier(p.due, start)
	}
}

// allot gives a lease its share of a plan, and takes back stock that is meant for others.
func (c *Core) allot(planned time.Time, l *lease, share planning.Share, wasIdle bool) {
	if l.Settled {
		return
	}
	l.quotas, l.expectedEnd = slices.Clone(share.Quotas), planned.Add(share.End)
	l.dismissed = wasIdle && len(l.Stock) == 0
	if share.Drop && !l.started() {
		c.stop(l)
	}
	for _, handout := range l.Stock {
		if handout.running() || handout.Ticket <= l.Recall {
			continue
		}
		k := l.stage.kindOf(handout.Task)
		if k < 0 || k >= len(l.quotas) || l.quotas[k].Tasks == 0 {
			l.quotas, l.Recall = slices.Clone(share.Quotas), l.Handed
			c.saveLease(l)
			return
		}
		l.quotas[k].Tasks--
	}
}

// purchase buys what still stands, at the sites where nobody has bought since the snapshot.
func (c *Core) purchase(now time.Time, stage *stage, purchases []planning.Purchase, unchanged map[*site]bool) {
	app := stage.app
	if !stage.hasUnstarted() {
		return
	}
	for _, purchase := range purchases {
		s := c.site(SiteID{app.Grid, purchase.Site})
		offer, offered := s.offer(purchase.Offer.Cluster)
		stands := unchanged[s] && offered && s.admits(app.Account) && offer.Price == purchase.Offer.Price && s.shut(now, offer) == ""
		if !stands || !c.buy(now, stage, purchase) {
			app.plan.stale = true
		}
	}
}

// giveUpIfUnsupplied pauses a run whose own grid has failed, rather than let it
// wait for ever. A real cluster that has worked is waited for: it will be back.
func (c *Core) giveUpIfUnsupplied(now time.Time, app *application, unsupplied bool) {
	switch {
	case !unsupplied || len(app.leases) > 0:
		app.plan.unsuppliedSince = time.Time{}
	case app.plan.unsuppliedSince.IsZero():
		app.plan.unsuppliedSince = now
	case app.Grid != SharedGrid && now.Sub(app.plan.unsuppliedSince) >= supplyPatience:
		builtin := !slices.ContainsFunc(c.grids[app.Grid], func(s *site) bool { return s.catalogue.Manager != string(sites.Builtin) })
		if builtin || app.Done+app.Failed == 0 {
			c.pause(app, app.plan.reason)
		}
	}
}
