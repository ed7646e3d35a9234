package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// queueTimeout is how long past twice its expected wait a lease may stay in a queue.
const queueTimeout = 2 * time.Hour

// lease is a stored Lease, plus the state that the core keeps only in memory.
type lease struct {
	Lease
	unsaved bool
	// reported is its part of the report that is being taken in, if any.
	reported *wire.LeaseReport
	app      *application
	stage    *stage
	group    *group
	site     *site
	// elapsedAt is when Elapsed last advanced, or was last known to stand still.
	elapsedAt time.Time
	suspended bool
	// lingers says why a lease whose worker has left cannot be settled yet.
	lingers string
	// quotas says how many more tasks of each kind the latest plan gives the lease.
	quotas                     []planning.Quota
	expectedStart, expectedEnd time.Time
	// expectedQueueWait is the part of the expected wait that came from past leases, not from the offer.
	expectedQueueWait time.Duration
	// topUpStep is the paid time that a top-up adds, as last worked out.
	topUpStep time.Duration
	// replanRequested says that the lease has asked for a plan since its worker last sent events.
	replanRequested bool
	// idleAtPlan says that the latest plan was made while the lease had nothing to run.
	idleAtPlan bool
	// neededAt is when a lease of an open application last had tasks for most of its slots.
	neededAt time.Time
	// last says that the lease will be handed no more tasks, so its worker may leave as soon as it has none.
	last bool
	// tasksMoved says that the lease's tasks were queued again because its site is silent. backFromSilence
	// says that the site reports again, but the worker has yet to show that it is alive.
	tasksMoved, backFromSilence bool
	// These are for a co-allocation. granted says that the site has reserved the nodes, and hosts lists them as the worker reported them.
	granted bool
	hosts   []wire.Host
}

// elapsed estimates the worker's clock now.
func (l *lease) elapsed(now time.Time) time.Duration {
	if l.elapsedAt.IsZero() {
		return l.Elapsed
	}
	return min(l.Elapsed+min(max(now.Sub(l.elapsedAt), 0), l.site.silenceLimit), l.Paid)
}

// lastProgressAt estimates the wall-clock time at which the worker's clock showed Elapsed.
func (l *lease) lastProgressAt(now time.Time) time.Time {
	if l.TakesTurns {
		return cmp.Or(l.elapsedAt, now)
	}
	return earlier(now, l.Started.Add(l.Elapsed))
}

// lateness is the time since the lease's expected start, less the cluster's usual start delay.
func (l *lease) lateness(now time.Time) time.Duration {
	offer, _ := l.site.offer(l.Cluster)
	return now.Sub(cmp.Or(l.expectedStart, l.Bought)) - offer.StartDelay
}

func (l *lease) running() (count int) {
	for range l.runningTasks {
		count++
	}
	return count
}

// runningTasks yields the tasks that run. It is cheap, as they are among the first assignments.
func (l *lease) runningTasks(yield func(task int) bool) {
	for i, free := 0, l.Slots; i < len(l.Assignments) && free > 0 && l.started(); i++ {
		if l.Assignments[i].running() {
			free--
			if !yield(l.Assignments[i].Task) {
				return
			}
		}
	}
}

// attach adds an open lease to its application and its site.
func (c *Core) attach(l *lease) {
	l.site = c.site(l.Lease.Site)
	l.site.hadReservation = l.site.hadReservation || !l.Reserved.IsZero()
	l.site.leases, l.app.leases = append(l.site.leases, l), append(l.app.leases, l)
	l.app.held, l.app.rate = l.app.held+l.Hold, l.app.rate+l.Rate
}

func (c *Core) detach(l *lease) {
	without := func(leases []*lease) []*lease {
		if at := slices.Index(leases, l); at >= 0 {
			return slices.Delete(leases, at, at+1)
		}
		return leases
	}
	l.site.leases, l.app.leases = without(l.site.leases), without(l.app.leases)
	l.app.held, l.app.rate = l.app.held-l.Hold, l.app.rate-l.Rate
}

// buy holds the money for a purchase and opens its lease. It gives nil,
// and does nothing, if the money is not there, or the stage may run no more tasks at once.
func (c *Core) buy(now time.Time, group *group, purchase planning.Purchase) *lease {
	stage, app := group.stage, group.stage.app
	use, nodes := planning.LeaseUse(purchase.Offer, purchase.Shape, purchase.Slots), purchase.Shape.Nodes
	rate := planning.LeaseRate(purchase.Offer, purchase.Shape, purchase.Slots)
	hold, seller := rate.Cost(purchase.Paid+purchase.Offer.Overhead), c.site(SiteID{app.Grid, purchase.Site})
	if hold > c.canHoldAt(app, seller) || !group.hasRoomFor(purchase.Slots) {
		return nil
	}
	c.fundOwner(app, hold)
	c.lastLease++
	c.noteDefect(c.ledger.Hold(market.Hold{Lease: c.lastLease, Payer: app.Account, Amount: hold}))
	l := &lease{
		Lease: Lease{
			ID: c.lastLease, Tag: wire.Tag(fmt.Sprintf("gb-%s-%d", c.Incarnation, c.lastLease)), Application: app.ID,
			Stage: stage.number, Group: group.number, StageName: stage.Name, InputsVersion: app.inputsVersion(),
			Site: seller.id, Cluster: purchase.Offer.Cluster, Speed: purchase.Offer.Speed,
			Slots: purchase.Slots, Shape: purchase.Shape, Request: purchase.Request, Cores: nodes * use.Cores, BilledCores: purchase.Offer.Billed(use, nodes),
			InBillingUnits: purchase.Offer.Weights != nil, Overhead: purchase.Offer.Overhead,
			AtLimit: purchase.AtLimit, Penalty: purchase.Penalty, Payee: seller.payee(), Price: purchase.Offer.Price, Rate: rate,
			Paid: purchase.Paid, Longest: purchase.Longest, Hold: hold, Allocation: seller.allocation, Bought: now, StartBy: now.Add(2*purchase.StartsIn + queueTimeout),
			Class: cmp.Or(purchase.Class, app.class()), HeartbeatTimeout: c.heartbeatTimeout(now, app, purchase), Reason: "on its way to the site",
		},
		app: app, stage: stage, group: group, quotas: slices.Clone(purchase.Quotas),
		expectedStart: now.Add(purchase.StartsIn), expectedEnd: now.Add(purchase.End),
	}
	c.attach(l)
	l.expectedQueueWait = l.site.queues.expect(now, l.Cluster)
	l.site.purchases++
	c.saveLease(l)
	return l
}

// settle charges a lease that has ended, and takes back its tasks. final is LeaseSettled or LeaseWrittenOff.
func (c *Core) settle(now time.Time, l *lease, end wire.End, final LeaseState) {
	app := l.app
	c.avoidIfFailing(now, l, end)
	c.releaseReservationsBehind(now, l)
	if late := l.lateness(now); late > 0 && (end.Cause == wire.EndExpired || !l.started() && end.Cause == wire.EndStopped) {
		l.site.queues.note(now, l.Cluster, l.expectedQueueWait+late)
	}
	if end.Cause == wire.EndSiteFault && l.Events == 0 && l.Elapsed == l.Paid {
		l.site.startups.note(now, l.Cluster, 2*l.Paid)
	}
	for _, assignment := range l.Assignments {
		if assignment.running() && !assignment.Speculative {
			c.recordLost(now, l, assignment, end)
		} else {
			l.requeue(assignment)
		}
		c.concludeCancel(now, l, assignment)
	}
	l.Assignments, l.Reason = nil, describeEnd(end)
	c.charge(l, end)
	if l.Lead != 0 {
		c.settleCoAllocation(l)
	}
	c.move(l, final)
	c.noteDefect(c.ledger.Settle(l.ID, l.Payee, l.Charge))
	c.refillSpent(app.Account)
	app.Spent += l.Charge
	l.group.noteCharge(l)
	if l.Charge > 0 {
		app.share(l.site.id.Name).Spent += l.Charge
		c.spentAt[l.site.id.Name] += l.Charge
	}
	if l.Worked == 0 {
		app.Unshared += l.Charge
	}
	c.detach(l)
	c.noteSpending(app)
	c.freeCheckpoints(l.stage)
	c.saveApplication(app)
	if l.Attempts > 0 {
		c.saveHistory(l.stage)
		// The manager runs some of the stage's leases, so one that it refused may have been only too large, or one too many.
		delete(l.boughtFor().refusals, l.clusterName())
	}
	switch end.Cause {
	case wire.EndSetupFailed, wire.EndNoData, wire.EndNoWorkdir, wire.EndNoContainer:
		c.excludeSite(l, end)
	case wire.EndRefused:
		if end.Lasting {
			c.noteRefusal(l, end)
		}
	case wire.EndInputChanged:
		l.stage.OwnCopies = true
		app.note(truncate(end.Detail) + " by a task; those that may have read it run again, and each now gets a copy of its own, which takes time and space")
	}
	c.failIfNoSiteLeft(now, l.stage)
	c.finishIfDone(now, app)
	c.unload(app)
	offer, _ := l.site.offer(l.Cluster)
	c.requestReplans(l.site.id.Grid, func(other *application) bool { return len(other.leases) == 0 })
	switch {
	case len(app.leases) == 0 || l.site.whyUnavailable(now, offer) != "":
		app.plan.stale = true
	case end.Cause == wire.EndStopped && !l.hasQuota():
		app.plan.requestReplan(later)
	default:
		app.plan.requestReplan(soon)
	}
}

// avoidIfFailing keeps new leases off a cluster that could not run this lease.
// Running out of paid time is not the cluster's fault.
func (c *Core) avoidIfFailing(now time.Time, l *lease, end wire.End) {
	idle := l.Attempts == 0 && l.running() == 0
	switch {
	case end.Lasting: // That concerns only its own stage.
	case end.Cause == wire.EndRefused, end.Cause == wire.EndSiteFault, end.Cause == wire.EndDied && idle:
		l.site.avoid(now, l.Cluster, describeEnd(end))
	case !idle:
		delete(l.site.backoffs, l.Cluster)
	}
}

func describeEnd(end wire.End) string {
	text := cmp.Or(map[wire.Cause]string{
		wire.EndStopped:          "released",
		wire.EndIdle:             "its worker stopped, as it was given no more tasks",
		wire.EndPaidTime:         "its paid time ran out",
		wire.EndExpired:          "it did not start in time",
		wire.EndHeartbeatTimeout: "its worker stopped, as it had not heard from the broker for too long",
		wire.EndRefused:          "the site did not start it",
		wire.EndSetupFailed:      "the setup failed",
		wire.EndNoData:           "a data set is missing",
		wire.EndNoWorkdir:        "its nodes do not see the workdir",
		wire.EndNoContainer:      "its nodes cannot run the container",
		wire.EndInputChanged:     "it was ended early",
		wire.EndDied:             "its worker died",
		wire.EndSiteFault:        "the site lost it",
		endWrittenOff:            "closed without its site, which never reported its end",
	}[end.Cause], "it ended")
	if end.Detail != "" && end.Cause != wire.EndStopped {
		text += ": " + truncate(end.Detail)
	}
	return text
}

// truncate bounds text that comes from a site, as it is stored and shown.
func truncate(text string) string {
	const most = 500
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s", most, text)
}
