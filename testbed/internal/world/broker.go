package world

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// planningTime is the longest that a plan takes. The world moves on meanwhile.
const planningTime = 100 * time.Millisecond

// commitsPerAudit is how many commits pass between two checks of the whole state in a large world.
const commitsPerAudit = 20_000

// ErrDown is the answer of a broker that has crashed.
var ErrDown = errors.New("the broker is down")

// Broker runs the broker's core on a store in memory.
type Broker struct {
	world *World
	store *store
	// core is nil while the broker is down.
	core         *core.Core
	incarnations int
	commits      int
	planning     bool
	planDue      timer
	// crashInCommit makes the broker crash in its next commit, before or after the store saves the changes.
	crashInCommit bool
	// Tamper, if set, may alter changes on their way to the store. Tests use it to show that the auditor finds faults.
	Tamper func(*core.Changes)
}

func newBroker(w *World) *Broker {
	b := &Broker{world: w, store: newStore()}
	b.planDue = timer{clock: &w.clock, fire: b.plan}
	return b
}

// Start opens a core on the store, unless the broker is already running.
func (b *Broker) Start() {
	b.crashInCommit = false
	if b.core != nil {
		return
	}
	b.incarnations++
	options := core.Options{Broker: "testbed", Incarnation: fmt.Sprint(b.incarnations), Serving: true, Ablations: b.world.options.Ablations}
	if b.world.options.Large {
		options.Silence = 5 * time.Minute
	}
	stored, err := b.store.load()
	if err != nil {
		b.world.fail(err)
		return
	}
	opened, err := core.Open(options, stored)
	if err != nil {
		b.world.fail(err)
		return
	}
	b.core, b.planning = opened, false
}

func (b *Broker) tick() {
	b.world.After(max(5*time.Second, b.world.options.pace().IdleReport), b.tick)
	_ = b.Do(func(c *core.Core, now time.Time) error {
		c.Tick(now)
		return nil
	})
}

// Crash stops the broker, which loses all that is not stored.
func (b *Broker) Crash() { b.core = nil }

// CrashInCommit has the broker crash in the middle of its next commit.
func (b *Broker) CrashInCommit() { b.crashInCommit = true }

// Do applies a function to the core, and stores what it changed.
func (b *Broker) Do(apply func(*core.Core, time.Time) error) error {
	if b.core == nil {
		return ErrDown
	}
	refusal := apply(b.core, b.world.now)
	changes, err := b.core.TakeChanges()
	b.world.fail(err)
	if !changes.Empty() {
		b.commit(changes)
	}
	if b.core == nil {
		return ErrDown
	}
	if requester, request := b.core, b.core.NextGathering(b.world.now); request != nil {
		b.world.After(b.world.UpTo(planningTime), func() {
			_ = b.Do(func(_ *core.Core, now time.Time) error {
				requester.Gathered(now, request, core.Carried{}, nil)
				return nil
			})
		})
	}
	if at, some := b.core.NextPlanAt(); some && !b.planning {
		b.planDue.set(at.Sub(b.world.now))
	}
	return refusal
}

func (b *Broker) commit(changes core.Changes) {
	if b.Tamper != nil {
		b.Tamper(&changes)
	}
	if !b.crashInCommit || b.world.chance(0.5) {
		b.world.fail(b.world.auditor.checkCommit(changes))
		b.store.commit(changes)
	}
	b.commits++
	if !b.world.options.Large || b.commits%commitsPerAudit == 0 {
		b.audit()
	}
	if b.world.options.Large && b.commits%commitsPerAudit == 0 {
		b.world.fail(b.store.archiveEnded())
	}
	if b.crashInCommit {
		b.Crash()
	}
}

// audit checks the whole of the core and of the store.
func (b *Broker) audit() {
	if b.core != nil {
		b.world.fail(b.core.Check())
	}
	b.world.fail(b.world.auditor.check())
}

func (b *Broker) reconcile(from core.SiteID, report wire.Report) (orders wire.Orders, err error) {
	err = b.Do(func(c *core.Core, now time.Time) (err error) {
		orders, err = c.Reconcile(now, from, report)
		return err
	})
	return orders, err
}

func (b *Broker) plan() {
	_ = b.Do(func(c *core.Core, now time.Time) error {
		if b.planning {
			return nil
		}
		request := c.NextPlan(now)
		b.planning = request != nil
		if b.planning {
			b.world.After(b.world.UpTo(planningTime), func() { b.adopt(c, request) })
		}
		return nil
	})
}

func (b *Broker) adopt(requester *core.Core, request *core.PlanRequest) {
	if requester != b.core {
		return
	}
	proposal, err := planning.Propose(request.Snapshot)
	b.world.fail(err)
	b.planning = false
	_ = b.Do(func(c *core.Core, now time.Time) error {
		c.ApplyPlan(now, request, proposal, err)
		return nil
	})
}

func (b *Broker) atRest() bool {
	return b.core != nil && !slices.ContainsFunc(b.store.applications, func(app core.Application) bool { return !b.Status(app.ID).AtRest() })
}

// describe says what every application waits for.
func (b *Broker) describe() string {
	if b.core == nil {
		return ErrDown.Error()
	}
	var text strings.Builder
	for _, app := range b.store.applications {
		explanation, _ := b.core.Explain(b.world.now, app.ID)
		fmt.Fprintf(&text, "%+v\n%+v\n", b.Status(app.ID), explanation)
	}
	return text.String()
}

func describeLeases(leases []*core.Lease) string {
	var text strings.Builder
	for _, l := range leases {
		fmt.Fprintf(&text, "%s lease %d of application %s: %d slots of %s/%s for %s, used %s, %d of %d tasks tried: %s\n",
			l.Bought.Format("15:04:05.0"), l.ID, l.Application, l.Slots, l.Site.Name, l.Cluster, l.Paid, l.Elapsed, l.Attempts, l.LastTicket, l.Reason)
	}
	return text.String()
}
