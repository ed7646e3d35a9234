package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Reconcile takes in what a site has, and answers with what it should have.
// A report may be late or repeated; one about another site's lease is ignored.
func (c *Core) Reconcile(now time.Time, from SiteID, report wire.Report) (wire.Orders, error) {
	if err := checkCatalogue(report.Catalogue); err != nil {
		return wire.Orders{}, refuse(api.CodeInvalid, "%v", err)
	}
	s := c.site(from)
	if truncate(report.Home) != s.home && !s.away(now) {
		// Two agents of one site would get the same leases, and both would run them.
		return wire.Orders{}, refuse(api.CodeConflict, "site %s already has an agent, at %s; this one is refused until that has been silent for %s", from.Name, s.home, c.Silence)
	}
	if report.Stamp.Incarnation != s.latest.Incarnation {
		// Whoever restarted the agent may have mended the site.
		clear(s.backoffs)
		c.forgetRefusals(s)
	}
	// latest is false for a report that a newer one has overtaken.
	reopened, latest := s.applyReport(now, report)
	if latest && report.Catalogue != nil && report.Catalogue.Age <= report.Catalogue.Refresh {
		c.offersArrived(now, s)
	}
	c.applyAnswers(now, s, report.Answers)
	if reopened {
		c.requestReplans(from.Grid, func(*application) bool { return true })
	}
	open := slices.Clone(s.leases)
	others := matchReports(open, report.Leases)
	defer forgetReports(open)
	for _, l := range open {
		state := l.reported
		// A failed SSH login also makes a report, with a Problem and no leases. That one does not end the silence.
		if l.Silent && latest && (state != nil || report.Problem == "") {
			c.endSilence(l)
		}
		if state != nil {
			c.applyReport(now, l, state, latest)
			c.stopCopies(now, l)
		}
	}
	c.addSpendPoints(now)
	c.holdAuctions(now, s)
	c.sample(now, s)
	orders := wire.Orders{Answers: report.Stamp, WantsCatalogue: s.offered.IsZero(), WantsOffers: s.offersRequested(now), Leases: slices.Grow([]wire.Order(nil), len(s.leases))}
	orders.Questions = s.questions(now)
	s.writtenOff = slices.DeleteFunc(s.writtenOff, func(l *lease) bool {
		state := others[l.Tag]
		if state == nil || !c.applyLateReport(now, l, state) {
			return true
		}
		orders.Leases = append(orders.Leases, wire.Order{Tag: l.Tag, Stop: true, Stored: l.Events})
		return false
	})
	for _, l := range s.leases {
		c.manageAssignments(now, l)
		if !l.stopping() {
			c.topUp(now, l)
			c.stopIfUnpaid(now, l)
		}
		// After a restart, a lease's terms are complete only once its stage's inputs have been gathered again.
		if state := l.reported; state != nil || l.started() || l.stopping() || l.stage.hasInputs() {
			orders.Leases = append(orders.Leases, l.order(now, state))
		}
	}
	return orders, nil
}

// matchReports gives each open lease its part of a report, and returns the parts that did not come in the leases' own order.
// Those include all that are about no open lease.
func matchReports(open []*lease, reports []wire.LeaseReport) map[wire.Tag]*wire.LeaseReport {
	others := map[wire.Tag]*wire.LeaseReport{}
	for i := range reports {
		if len(open) > 0 && open[0].Tag == reports[i].Tag {
			open[0].reported, open = &reports[i], open[1:]
		} else {
			others[reports[i].Tag] = &reports[i]
		}
	}
	for _, l := range open {
		l.reported = others[l.Tag]
	}
	return others
}

func forgetReports(leases []*lease) {
	for _, l := range leases {
		l.reported = nil
	}
}

// applyReport moves a lease forward to what its site reports.
func (c *Core) applyReport(now time.Time, l *lease, state *wire.LeaseReport, latest bool) {
	if latest {
		c.notePlacement(l, state)
	}
	l.granted = l.granted || state.Reserved || state.Started
	if l.Lead != 0 && l.hosts == nil {
		l.hosts = state.Hosts[:min(len(state.Hosts), l.Shape.Nodes)]
	}
	if state.Started && !l.started() {
		c.noteSpending(l.app)
		c.saveApplication(l.app)
		l.Started, l.elapsedAt, l.Reason = now.Add(-min(max(state.Elapsed, 0), now.Sub(l.Bought))), now, ""
		if l.State == LeaseQueued {
			c.move(l, LeaseRunning)
		}
		l.site.queues.note(now, l.Cluster, l.expectedQueueWait+l.lateness(l.Started))
		if !slices.Contains(l.stage.sitesWithInputs, l.site.id.Name) {
			l.stage.sitesWithInputs = append(l.stage.sitesWithInputs, l.site.id.Name)
		}
		c.saveLease(l)
	}
	c.advanceClock(now, l, state.Elapsed)
	if latest {
		c.noteSuspension(now, l, state.Suspended)
	}
	c.applyRecord(now, l, state.Record)
	if state.After < 0 || state.After > l.Events || state.Fed > l.LastTicket {
		// The site knows more than the store, which must have been restored from a backup.
		c.stop(l)
	} else if known := l.Events - state.After; known < len(state.Events) {
		c.applyEvents(now, l, state.Events[known:])
	}
	if state.Withheld > l.Withheld && state.Withheld <= l.Recall {
		c.requeueRecalled(l, state.Withheld)
	}
	if state.End != nil {
		c.settle(now, l, *state.End, LeaseSettled)
	}
}

// notePlacement notes where a lease is, and why it waits.
func (c *Core) notePlacement(l *lease, state *wire.LeaseReport) {
	job, reason := cmp.Or(truncate(state.Job), l.Job), l.Reason
	if l.started() {
		l.lingers = truncate(state.Waits)
	} else {
		reason = cmp.Or(truncate(state.Waits), "about to start")
	}
	if len(l.Nodes)+len(state.Nodes)+len(l.Hosts) == 0 {
		for _, host := range state.Hosts[:min(len(state.Hosts), l.Shape.Nodes)] {
			l.Hosts = append(l.Hosts, truncate(host.Name))
			c.saveLease(l)
		}
	}
	placed := len(l.Nodes) == 0 && len(state.Nodes) > 0
	if job != l.Job || reason != l.Reason || placed {
		l.Job, l.Reason = job, reason
		if placed {
			l.Nodes, l.Hosts = state.Nodes[:min(len(state.Nodes), l.Shape.Nodes)], nil
		}
		c.saveLease(l)
	}
}

// advanceClock moves a lease's clock, but never back or past the paid time: that caps the charge.
func (c *Core) advanceClock(now time.Time, l *lease, elapsed time.Duration) {
	elapsed = min(elapsed, l.Paid)
	if elapsed > l.Elapsed && l.started() {
		l.Elapsed, l.elapsedAt = elapsed, now
		c.saveLease(l)
	}
}

// noteSuspension keeps the time for which a lease is suspended from counting as used. This ends
// once the lease is told to stop, so that a site cannot keep a hold for ever.
func (c *Core) noteSuspension(now time.Time, l *lease, suspended bool) {
	l.suspended = suspended && l.started() && !l.stopping()
	if !l.suspended {
		return
	}
	l.elapsedAt = now
	if !l.TakesTurns {
		l.TakesTurns = true
		c.saveLease(l)
	}
}

// nodeNames gives where a lease runs, by the word of its manager or else of its worker.
func (l *Lease) nodeNames() []string {
	if len(l.Nodes) > 0 {
		return l.Nodes
	}
	return l.Hosts
}

func (l *lease) findAssignment(ticket wire.Ticket) (int, bool) {
	return slices.BinarySearchFunc(l.Assignments, ticket, func(a Assignment, ticket wire.Ticket) int { return cmp.Compare(a.Ticket, ticket) })
}
