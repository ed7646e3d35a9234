package standalone

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const (
	checkAccount = "check"
	// checkPaidTime leaves time for a slow setup, and is short enough to be backfilled.
	checkPaidTime = 2 * time.Minute
)

// checkLink is a scripted wire.Link: it orders one lease, of one task that prints its node's name.
type checkLink struct {
	tag     wire.Tag
	cluster sites.Cluster
	notify  func(line string)
	// over is closed once the lease has ended and has no job left, or if the check stops before it orders the lease.
	over chan struct{}

	mutex sync.Mutex
	terms *wire.Terms
	seen  checkOutcome
}

// checkOutcome is what the agent has reported about the check's lease.
type checkOutcome struct {
	lease   wire.LeaseReport
	problem string
	events  int
	// result is the task's last event.
	result *wire.Event
	// stopped says that the check was given up. waited is why the lease had not started by then.
	stopped bool
	waited  string
}

func newCheckLink(cluster sites.Cluster, notify func(string)) *checkLink {
	return &checkLink{tag: wire.Tag("check-" + strings.ToLower(rand.Text()[:12])), cluster: cluster, notify: notify, over: make(chan struct{})}
}

func (t *checkLink) Exchange(_ context.Context, report wire.Report) (wire.Orders, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	orders := wire.Orders{Answers: report.Stamp}
	if t.seen.lease.End != nil {
		return orders, nil
	}
	t.seen.problem = report.Problem
	if t.terms == nil && !t.seen.stopped {
		t.terms = t.termsFor(report.Catalogue)
	}
	switch {
	case t.terms == nil:
	case len(report.Leases) == 0:
		orders.Leases = []wire.Order{{Tag: t.tag, Terms: t.terms, Stop: t.seen.stopped}}
	case report.Leases[0].End != nil:
		t.record(report.Leases[0])
		close(t.over)
	default:
		t.record(report.Leases[0])
		orders.Leases = []wire.Order{t.order()}
	}
	return orders, nil
}

func (t *checkLink) termsFor(catalogue *wire.Catalogue) *wire.Terms {
	if catalogue == nil || len(catalogue.Offers) == 0 {
		return nil
	}
	terms := &wire.Terms{
		Account: checkAccount, Cluster: t.cluster.Name, Price: t.cluster.Price, Slots: 1, Paid: checkPaidTime, StartWithin: units.MaxDuration,
		Program: wire.Program{Script: "uname -n", Shape: wire.Shape{Resources: units.Resources{Cores: 1}}},
	}
	if longest := catalogue.Offers[0].MaxPaid; longest > 0 {
		terms.Paid = min(terms.Paid, longest)
	}
	return terms
}

func (t *checkLink) record(lease wire.LeaseReport) {
	seen := &t.seen
	if lease.Job != "" && lease.Waits != "" && lease.Waits != seen.lease.Waits {
		t.notify("job " + lease.Job + ": " + lease.Waits)
	}
	for _, event := range lease.Events[min(seen.events-lease.After, len(lease.Events)):] {
		seen.events++
		if event.Kind != wire.EventStarted {
			seen.result = &event
		}
	}
	seen.lease = lease
}

func (t *checkLink) order() wire.Order {
	order := wire.Order{Tag: t.tag, Stored: t.seen.events, Stop: t.seen.stopped || t.seen.result != nil}
	if t.seen.lease.Started && t.seen.lease.Fed == 0 {
		order.Tasks = []wire.Task{{Ticket: 1, Index: 1, Attempt: 1, Needs: time.Millisecond}}
	}
	return order
}

// stop gives the lease up, unless it has ended.
func (t *checkLink) stop() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.seen.lease.End != nil {
		return
	}
	t.seen.stopped, t.seen.waited = true, t.seen.lease.Waits
	if t.terms == nil {
		close(t.over)
	}
}

func (t *checkLink) outcome() checkOutcome {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.seen
}

func (t *checkLink) Download(context.Context, wire.Tag, string, units.Bytes) (io.ReadCloser, error) {
	return nil, errors.New("the check's job has no inputs")
}

func (t *checkLink) Session(wire.SessionID) channel.Line { return channel.Nowhere{} }

func (t *checkLink) Upload(_ context.Context, _ wire.Tag, _ string, content *os.File) error {
	_, err := io.Copy(io.Discard, content)
	return err
}
