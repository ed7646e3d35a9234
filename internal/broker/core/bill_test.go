package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const jobOverhead = 3 * time.Second

// billingSite offers one unit a core. Its manager bills so many, for longer than the worker runs. Its total is in credits.
func billingSite(perCore float64) (_ *scriptedSite, total func() float64) {
	site, records := newSite("slurm", 1, 1), map[wire.Tag]wire.Record{}
	site.offer().Weights, site.offer().Overhead = &market.Weights{Core: 1, Factor: 1}, jobOverhead+2*clockStep
	site.record = func(job *scriptedJob) *wire.Record {
		records[job.Tag] = wire.Record{Billed: perCore * float64(job.cores()), Elapsed: job.Elapsed + jobOverhead, Final: job.End != nil}
		return new(records[job.Tag])
	}
	return site, func() (sum float64) {
		for _, r := range records {
			sum += r.Billed * r.Elapsed.Minutes()
		}
		return sum
	}
}

func onOwnGrid(h *harness, site *scriptedSite) func(*Submission) {
	site.grid = "own"
	h.step()
	return func(s *Submission) { s.Grid = site.grid }
}

func TestTheManagersRecordIsTheBill(t *testing.T) {
	for _, perCore := range []float64{0.5, 1, 3} {
		site, total := billingSite(perCore)
		h := newHarness(t, site)
		id := h.submit(api.Application{Stage: tasks(4), Budget: budget(30)}, onOwnGrid(h, site))
		h.wantCredits("the bill", h.finish(id, api.Done).Spent, total()-1e-4, total())
		l := h.leases()[0]
		if m := l.Describe().Manager; m == nil || m.Cost != l.Charge || m.Billed != perCore*l.BilledCores || m.OwnCost == m.Cost {
			t.Errorf("the receipt has %+v of %+v", m, l)
		}
	}
}

func TestCapsHoldInTheManagersAccounts(t *testing.T) {
	for _, perCore := range []float64{1, 4} {
		for _, app := range []api.Application{{Budget: budget(8)}, {SiteBudgets: api.SiteBudgets{"slurm": 8 * units.Credit}}} {
			site, total := billingSite(perCore)
			h := newHarness(t, site)
			h.tasksTake(time.Hour)
			app.Stage = tasks(2)
			id := h.submit(app, onOwnGrid(h, site))
			h.until(id, running)
			// An agent corrects its offer once it has seen a record.
			site.offer().Corrections = []market.Correction{{Use: units.Resources{Cores: 1}, Nodes: 1, Billed: perCore}}
			status := h.finish(id, api.OutOfBudget)
			if total() > 8 || total() < 4 {
				t.Errorf("at %v a core, the manager bills %v of 8", perCore, total())
			}
			h.wantCredits("the bill", status.Spent, total()-1e-4, total())
		}
	}
}

func TestASellerIsHeldToItsOffer(t *testing.T) {
	site, total := billingSite(1000)
	h := newHarness(t, site)
	status := h.finish(h.submit(api.Application{Stage: tasks(4), Budget: budget(30)}), api.Done)
	h.wantCredits("the bill", status.Spent, total()/1000-1e-4, total()/1000+1e-4)
}

func TestAManagerRefundsNothing(t *testing.T) {
	site, total := billingSite(1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(1)}, onOwnGrid(h, site))
	h.until(id, running)
	h.wait(30 * time.Second)
	site.killJobs(wire.EndSiteFault)
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, total()-1e-4, total())
}
