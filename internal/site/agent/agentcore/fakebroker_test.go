package agentcore

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// deal is a lease as the broker has it.
type deal struct {
	tag     wire.Tag
	terms   wire.Terms
	startBy time.Time
	// tasks is how many to run before a stop. With none the lease idles.
	tasks int
	stop  bool
	// inline is what each task prints, and uploads gives each a large output.
	inline  []byte
	uploads bool
	// saves has each task end with a checkpoint.
	saves bool

	claims  int
	started bool
	waits   string
	elapsed time.Duration
	events  []wire.Event
	files   map[string]bool
	end     *wire.End
}

func (w *world) buy(tasks int) *deal {
	d := &deal{
		tag: wire.Tag(fmt.Sprint("gb-", len(w.deals))), tasks: tasks, startBy: w.now.Add(5 * time.Minute), files: map[string]bool{},
		terms: wire.Terms{
			Cluster: "c", Price: units.Credit, Slots: 2, Paid: 10 * time.Minute,
			Program: wire.Program{Command: []string{"true"}, Shape: wire.Shape{Resources: units.Resources{Cores: 1}}},
		},
	}
	w.deals = append(w.deals, d)
	return d
}

// running buys a lease that idles, and waits until it has done so for a while.
func (w *world) running() *deal {
	d := w.buy(0)
	w.until("the lease runs", func() bool { return d.elapsed >= 3*time.Second })
	return d
}

func (w *world) deal(tag wire.Tag) *deal {
	return w.deals[slices.IndexFunc(w.deals, func(d *deal) bool { return d.tag == tag })]
}

func (w *world) reconcile(report wire.Report) wire.Orders {
	w.report, w.wantsOffers = report, w.wantsOffers && report.Catalogue == nil
	w.catalogue = cmp.Or(report.Catalogue, w.catalogue)
	orders := wire.Orders{Answers: report.Stamp, WantsCatalogue: w.catalogue == nil, WantsOffers: w.wantsOffers}
	for _, d := range w.deals {
		at := slices.IndexFunc(report.Leases, func(l wire.LeaseReport) bool { return l.Tag == d.tag })
		if at >= 0 && d.end == nil {
			w.absorb(d, report.Leases[at])
		}
		if d.end != nil {
			continue
		}
		order := wire.Order{Tag: d.tag, Stop: d.stop || d.tasks > 0 && len(d.events) == 2*d.tasks, Stored: len(d.events)}
		if at < 0 && !d.started {
			terms := d.terms
			terms.StartWithin, order.Terms = d.startBy.Sub(w.now), &terms
		} else if at >= 0 && d.started {
			for ticket := report.Leases[at].Fed + 1; int(ticket) <= d.tasks; ticket++ {
				order.Tasks = append(order.Tasks, wire.Task{Ticket: ticket})
			}
		}
		orders.Leases = append(orders.Leases, order)
	}
	return orders
}

func (w *world) absorb(d *deal, state wire.LeaseReport) {
	if state.After > len(d.events) || len(state.Events) > wire.MaxEvents {
		w.t.Fatalf("lease %s: %d events after %d, where %d are stored", d.tag, len(state.Events), state.After, len(d.events))
	}
	d.started, d.waits, d.elapsed = d.started || state.Started, state.Waits, max(d.elapsed, state.Elapsed)
	for _, event := range state.Events[min(len(d.events)-state.After, len(state.Events)):] {
		if int(event.Ticket) != len(d.events)/2+1 || (event.Kind == wire.EventStarted) != (len(d.events)%2 == 0) {
			w.t.Fatalf("lease %s: event %d is %+v", d.tag, len(d.events), event)
		}
		for _, file := range event.Files {
			if file.Checksum != "" && !d.files[file.Checksum] {
				w.t.Fatalf("lease %s: %s is reported before it is sent", d.tag, file.Checksum)
			}
		}
		d.events = append(d.events, event)
	}
	d.end = state.End
	if d.end != nil {
		w.checkEnd(d)
	}
}

func (w *world) checkEnd(d *deal) {
	if slices.ContainsFunc(w.jobs, func(j *fakeJob) bool { return j.Tag == d.tag && j.state != agent.JobLost }) {
		w.t.Fatalf("lease %s ends as %+v while it has a job", d.tag, d.end)
	}
	f := w.folders[d.tag]
	if f == nil {
		return
	}
	// Only a spool that cannot be read excuses a gap.
	unreadable := d.end.Cause == wire.EndSiteFault && d.end.Detail == errInjected.Error()
	if events, elapsed := f.written(); !unreadable && (len(events) != len(d.events) || elapsed != d.elapsed) {
		w.t.Fatalf("lease %s ends as %+v with %d events at %v, and its journal has %d at %v", d.tag, d.end, len(d.events), d.elapsed, len(events), elapsed)
	}
}
