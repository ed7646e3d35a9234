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
	if brief(report.Home) != s.home && !s.away(now) {
		// Both would get the same leases, and run them.
		return wire.Orders{}, refuse(api.CodeConflict, "site %s already has an agent, at %s; this one is refused until that has been silent for %s", from.Name, s.home, c.Silence)
	}
	reopened, latest := s.hear(now, report)
	if reopened {
		c.upsetGrid(from.Grid, func(*application) bool { return true })
	}
	reported := make(map[wire.Tag]*wire.LeaseReport, len(report.Leases))
	for i := range report.Leases {
		reported[report.Leases[i].Tag] = &report.Leases[i]
	}
	for _, l := range slices.Clone(s.leases) {
		state := reported[l.Tag]
		// A login that has failed is reported too, as a problem.
		if l.Silent && latest && (state != nil || report.Problem == "") {
			c.endSilence(l)
		}
		if state != nil {
			c.absorb(now, l, state, latest)
			c.stopCopies(now, l)
		}
	}
	c.holdAuctions(now, s)
	c.sample(now, s)
	orders := wire.Orders{Answers: report.Stamp, WantsCatalogue: s.offered.IsZero(), Leases: slices.Grow([]wire.Order(nil), len(s.leases))}
	s.writtenOff = slices.DeleteFunc(s.writtenOff, func(l *lease) bool {
		state := reported[l.Tag]
		if state == nil || !c.hearLate(now, l, state) {
			return true
		}
		orders.Leases = append(orders.Leases, wire.Order{Tag: l.Tag, Stop: true, Stored: l.Events})
		return false
	})
	for _, l := range s.leases {
		c.restock(now, l)
		if !l.stopping() {
			c.topUp(now, l)
		}
		// After a restart, a lease's terms are whole only once its stage has its inputs again.
		if state := reported[l.Tag]; state != nil || l.started() || l.stopping() || l.stage.supplied() {
			orders.Leases = append(orders.Leases, l.order(now, state))
		}
	}
	return orders, nil
}

// absorb moves a lease forward to what its site reports.
func (c *Core) absorb(now time.Time, l *lease, state *wire.LeaseReport, latest bool) {
	if latest {
		c.locate(l, state)
	}
	l.granted = l.granted || state.Reserved || state.Started
	if l.Lead != 0 && l.hosts == nil {
		l.hosts = state.Hosts[:min(len(state.Hosts), l.Shape.Nodes)]
	}
	if state.Started && !l.started() {
		l.Started, l.ticked, l.Reason = now.Add(-min(max(state.Elapsed, 0), now.Sub(l.Bought))), now, ""
		if l.State == LeaseQueued {
			c.move(l, LeaseRunning)
		}
		l.site.queues.note(now, l.Cluster, l.queueKnown+l.lateness(l.Started))
		if !slices.Contains(l.stage.stocked, l.site.id.Name) {
			l.stage.stocked = append(l.stage.stocked, l.site.id.Name)
		}
		c.saveLease(l)
	}
	c.advance(now, l, state.Elapsed)
	if latest {
		c.noteTurn(now, l, state.Suspended)
	}
	if state.After < 0 || state.After > l.Events || state.Fed > l.LastTicket {
		// The site knows more than the store, which must have been restored from a backup.
		c.stop(l)
	} else if known := l.Events - state.After; known < len(state.Events) {
		c.applyEvents(now, l, state.Events[known:])
	}
	if state.Withheld > l.Withheld && state.Withheld <= l.Recall {
		c.takeBack(l, state.Withheld)
	}
	if state.End != nil {
		c.settle(now, l, *state.End, LeaseSettled)
	}
}

// locate notes where a lease is, and why it waits.
func (c *Core) locate(l *lease, state *wire.LeaseReport) {
	job, reason := cmp.Or(brief(state.Job), l.Job), l.Reason
	if !l.started() {
		reason = cmp.Or(brief(state.Waits), "about to start")
	}
	placed := len(l.Nodes) == 0 && len(state.Nodes) > 0
	if job != l.Job || reason != l.Reason || placed {
		l.Job, l.Reason = job, reason
		if placed {
			l.Nodes = state.Nodes[:min(len(state.Nodes), l.Shape.Nodes)]
		}
		c.saveLease(l)
	}
}

// advance moves a lease's clock, but never back or past the paid time: that caps the charge.
func (c *Core) advance(now time.Time, l *lease, elapsed time.Duration) {
	elapsed = min(elapsed, l.Paid)
	if elapsed > l.Elapsed && l.started() {
		l.Elapsed, l.ticked = elapsed, now
		c.saveLease(l)
	}
}

// noteTurn keeps the time for which a lease is suspended from counting as used. One that
// was told to stop gets no such time, so a site cannot keep a hold for ever.
func (c *Core) noteTurn(now time.Time, l *lease, suspended bool) {
	l.suspended = suspended && l.started() && !l.stopping()
	if !l.suspended {
		return
	}
	l.ticked = now
	if !l.TakesTurns {
		l.TakesTurns = true
		c.saveLease(l)
	}
}

func (l *lease) findHandout(ticket wire.Ticket) (int, bool) {
	return slices.BinarySearchFunc(l.Assignments, ticket, func(h Assignment, ticket wire.Ticket) int { return cmp.Compare(h.Ticket, ticket) })
}
