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

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const (
	trialAccount = "check"
	// trialPaid leaves time for a slow setup, and is short enough to be backfilled.
	trialPaid = 2 * time.Minute
)

// trial is a scripted wire.Link: it orders one lease, of one task that prints its node's name.
type trial struct {
	tag     wire.Tag
	cluster sites.Cluster
	notify  func(line string)
	// over is closed once the lease has ended, so that no job of it is left, or if it is stopped unordered.
	over chan struct{}

	mutex sync.Mutex
	terms *wire.Terms
	seen  trialOutcome
}

// trialOutcome is what the agent has told of the trial.
type trialOutcome struct {
	lease   wire.LeaseReport
	problem string
	events  int
	// result is the task's last event.
	result *wire.Event
	// stopped says that the trial was given up, and waited what the lease then waited for.
	stopped bool
	waited  string
}

func newTrial(cluster sites.Cluster, notify func(string)) *trial {
	return &trial{tag: wire.Tag("check-" + strings.ToLower(rand.Text()[:12])), cluster: cluster, notify: notify, over: make(chan struct{})}
}

func (t *trial) Exchange(_ context.Context, report wire.Report) (wire.Orders, error) {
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
		t.absorb(report.Leases[0])
		close(t.over)
	default:
		t.absorb(report.Leases[0])
		orders.Leases = []wire.Order{t.order()}
	}
	return orders, nil
}

func (t *trial) termsFor(catalogue *wire.Catalogue) *wire.Terms {
	if catalogue == nil || len(catalogue.Offers) == 0 {
		return nil
	}
	terms := &wire.Terms{
		Account: trialAccount, Cluster: t.cluster.Name, Price: t.cluster.Price, Slots: 1, Paid: trialPaid, StartWithin: units.MaxDuration,
		Program: wire.Program{Script: "uname -n", Shape: wire.Shape{Resources: units.Resources{Cores: 1}}},
	}
	if longest := catalogue.Offers[0].MaxPaid; longest > 0 {
		terms.Paid = min(terms.Paid, longest)
	}
	return terms
}

func (t *trial) absorb(lease wire.LeaseReport) {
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

func (t *trial) order() wire.Order {
	order := wire.Order{Tag: t.tag, Stored: t.seen.events, Stop: t.seen.stopped || t.seen.result != nil}
	if t.seen.lease.Started && t.seen.lease.Fed == 0 {
		order.Tasks = []wire.Task{{Ticket: 1, Index: 1, Attempt: 1, Needs: time.Millisecond}}
	}
	return order
}

// stop gives the trial up, unless it is over.
func (t *trial) stop() {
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

func (t *trial) outcome() trialOutcome {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.seen
}

func (t *trial) Download(context.Context, wire.Tag, string, units.Bytes) (io.ReadCloser, error) {
	return nil, errors.New("the check's job has no inputs")
}

func (t *trial) Upload(_ context.Context, _ wire.Tag, _ string, content *os.File) error {
	_, err := io.Copy(io.Discard, content)
	return err
}
