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

// queuePatience is how long past twice its expected wait a lease may stay in a queue.
const queuePatience = 2 * time.Hour

// lease is a Lease with what the core knows beyond the store.
type lease struct {
	Lease
	unsaved bool
	app     *application
	stage   *stage
	site    *site
	// ticked is when Elapsed last advanced, or was known to stand still.
	ticked    time.Time
	suspended bool
	// quotas has what is left to hand it of each kind of the latest plan.
	quotas                     []planning.Quota
	expectedStart, expectedEnd time.Time
	// queueKnown is the part of its expected wait that the offer did not show.
	queueKnown time.Duration
	// step is the size of its top-ups, when that was last worked out.
	step time.Duration
	// asked says that it has had a plan made since its stock last changed.
	asked bool
	// dismissed says that a plan was made while it had nothing to run.
	dismissed bool
	// tasksMoved says that its site's silence has had its tasks queued again.
	// returned says that the silence has ended, and its worker has not shown since that it lives.
	tasksMoved, returned bool
	// granted says that its site has granted its reservation, and hosts is where its worker says that it runs.
	granted bool
	hosts   []wire.Host
}

// elapsed gives the worker's clock now, as well as it can be told.
func (l *lease) elapsed(now time.Time) time.Duration {
	if l.ticked.IsZero() {
		return l.Elapsed
	}
	return min(l.Elapsed+min(max(now.Sub(l.ticked), 0), l.site.silence), l.Paid)
}

// reached gives the moment at which the worker's clock came to Elapsed, as well as it can be told.
func (l *lease) reached(now time.Time) time.Time {
	if l.TakesTurns {
		return cmp.Or(l.ticked, now)
	}
	return earlier(now, l.Started.Add(l.Elapsed))
}

// lateness is how far a lease that has not started is past its expected start, beyond the usual.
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

// runningTasks seldom reads far into the stock, as those that run are at its front.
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

// attach enters an open lease with its application and its site.
func (c *Core) attach(l *lease) {
	l.site = c.site(l.Lease.Site)
	l.site.leases, l.app.leases = append(l.site.leases, l), append(l.app.leases, l)
	l.app.held += l.Hold
}

func (c *Core) detach(l *lease) {
	same := func(other *lease) bool { return other == l }
	l.site.leases, l.app.leases = slices.DeleteFunc(l.site.leases, same), slices.DeleteFunc(l.app.leases, same)
	l.app.held -= l.Hold
}

// buy holds the money for a purchase and opens its lease. It gives nil,
// and does nothing, if the money is not there.
func (c *Core) buy(now time.Time, stage *stage, purchase planning.Purchase) *lease {
	app := stage.app
	use, nodes := planning.LeaseUse(purchase.Offer, purchase.Shape, purchase.Slots), purchase.Shape.Nodes
	rate := planning.LeaseRate(purchase.Offer, purchase.Shape, purchase.Slots)
	hold, seller := rate.Cost(purchase.Paid), c.site(SiteID{app.Grid, purchase.Site})
	if hold > c.purse(app).free {
		return nil
	}
	c.coverOwner(app, hold)
	c.lastLease++
	c.noteDefect(c.ledger.Hold(market.Hold{Lease: c.lastLease, Payer: app.Account, Amount: hold}))
	l := &lease{
		Lease: Lease{
			ID: c.lastLease, Tag: wire.Tag(fmt.Sprintf("gb-%s-%d", c.Incarnation, c.lastLease)), Application: app.ID,
			Stage: stage.number, StageName: stage.Name, InputsVersion: app.inputsVersion(),
			Site: seller.id, Cluster: purchase.Offer.Cluster, Speed: purchase.Offer.Speed,
			Slots: purchase.Slots, Shape: purchase.Shape, Cores: nodes * use.Cores, BilledCores: float64(nodes) * purchase.Offer.BilledCores(use),
			Terms: purchase.Terms, Penalty: purchase.Penalty, Payee: seller.payee(), Price: purchase.Offer.Price, Rate: rate,
			Paid: purchase.Paid, Longest: purchase.Longest, Hold: hold, Bought: now, StartBy: now.Add(2*purchase.StartsIn + queuePatience),
			Class: app.class(), HeartbeatTimeout: c.tether(now, app, purchase), Reason: "on its way to the site",
		},
		app: app, stage: stage, quotas: slices.Clone(purchase.Quotas),
		expectedStart: now.Add(purchase.StartsIn), expectedEnd: now.Add(purchase.End),
	}
	c.attach(l)
	l.queueKnown = l.site.queues.expect(now, l.Cluster)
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
		l.site.queues.note(now, l.Cluster, l.queueKnown+late)
	}
	if end.Cause == wire.EndSiteFault && l.Events == 0 && l.Elapsed == l.Paid {
		l.site.startups.note(now, l.Cluster, 2*l.Paid)
	}
	for _, handout := range l.Assignments {
		if handout.running() && !handout.Speculative {
			c.lose(now, l, handout, end)
		} else {
			l.giveBack(handout)
		}
	}
	l.Assignments, l.Reason = nil, describeEnd(end)
	l.Charge = l.Rate.Cost(l.Elapsed)
	if end.Cause == wire.EndSiteFault || end.Cause == wire.EndNoData {
		l.Refund = min(l.Rate.Cost(l.Destroyed/time.Duration(l.Slots)), l.Charge)
		if l.Attempts == 0 {
			l.Refund = l.Charge
		}
		l.Charge -= l.Refund
	}
	if l.Lead != 0 {
		c.settleJoint(l)
	}
	c.move(l, final)
	c.noteDefect(c.ledger.Settle(l.ID, l.Payee, l.Charge))
	c.giveBack(app.Account)
	app.Spent += l.Charge
	if l.Charge > 0 {
		app.share(l.site.id.Name).Spent += l.Charge
	}
	if l.Worked == 0 {
		app.Unshared += l.Charge
	}
	c.detach(l)
	c.saveApplication(app)
	if l.Attempts > 0 {
		c.saveHistory(l.stage)
	}
	switch end.Cause {
	case wire.EndSetupFailed, wire.EndNoData:
		c.giveUpSite(l, end)
	case wire.EndInputChanged:
		l.stage.OwnCopies = true
		app.note(brief(end.Detail) + " by a task; those that may have read it run again, and each now gets a copy of its own, which takes time and space")
	}
	c.failIfBarred(now, l.stage)
	c.judge(now, app)
	c.retire(app)
	offer, _ := l.site.offer(l.Cluster)
	c.upsetGrid(l.site.id.Grid, func(other *application) bool { return len(other.leases) == 0 })
	switch {
	case len(app.leases) == 0 || l.site.shut(now, offer) != "":
		app.plan.stale = true
	case end.Cause == wire.EndStopped && !l.hasQuota():
		app.plan.upset(later)
	default:
		app.plan.upset(soon)
	}
}

// avoidIfFailing blames the cluster for a lease that it could not run.
// One that reaches the end of its paid time is no fault of anybody's.
func (c *Core) avoidIfFailing(now time.Time, l *lease, end wire.End) {
	idle := l.Attempts == 0 && l.running() == 0
	switch {
	case end.Cause == wire.EndRefused, end.Cause == wire.EndSiteFault, end.Cause == wire.EndDied && idle:
		l.site.avoid(now, l.Cluster, describeEnd(end))
	case !idle:
		delete(l.site.troubles, l.Cluster)
	}
}

func describeEnd(end wire.End) string {
	text := cmp.Or(map[wire.Cause]string{
		wire.EndStopped:          "released",
		wire.EndIdle:             "its worker left, as no work came",
		wire.EndPaidTime:         "its paid time ran out",
		wire.EndExpired:          "it did not start in time",
		wire.EndHeartbeatTimeout: "its worker left, as it had no word from the broker",
		wire.EndRefused:          "the site did not start it",
		wire.EndSetupFailed:      "the setup failed",
		wire.EndNoData:           "a data set is missing",
		wire.EndInputChanged:     "it was ended early",
		wire.EndDied:             "its worker died",
		wire.EndSiteFault:        "the site lost it",
		endWrittenOff:            "written off, as its site has not reported its end",
	}[end.Cause], "it ended")
	if end.Detail != "" && end.Cause != wire.EndStopped {
		text += ": " + brief(end.Detail)
	}
	return text
}

// brief bounds text that comes from a site, as it is stored and shown.
func brief(text string) string {
	const most = 500
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s", most, text)
}
