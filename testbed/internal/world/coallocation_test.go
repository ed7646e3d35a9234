package world

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// wide is a task of twelve ranks, which takes ten minutes on them all.
func wide() Submission {
	s := sweep(1, 10*time.Minute, 0)
	s.Spread.Ranks, s.CoAllocate = 12, true
	s.Program = func(_, _, ranks int) (time.Duration, int) { return 120 * time.Minute / time.Duration(ranks), 0 }
	return s
}

func TestACoAllocationStartsEverywhereAtOnce(t *testing.T) {
	s := newScenario(t, site("a", 2, 4, 1), site("b", 2, 4, 2))
	s.Sites[1].AddLocalJobs("main", []workload.Job{{Cores: 8, Run: 20 * time.Minute}})
	s.must(s.RunFor(time.Minute))
	apart := wide()
	apart.CoAllocate = false
	if _, err := s.Broker.Submit(apart); err == nil {
		t.Error("a task spans sites unasked")
	}
	status, leases := s.run(wide()), s.Broker.Leases()
	s.expect(status.State == api.Done && within(status.Spent, 16.0/6, 0.03), status)
	s.expect(len(leases) == 2 && leases[0].Started.Sub(leases[1].Started).Abs() < 2*time.Second && leases[0].Cores == 8, status)
}

func TestAFailedCoAllocationLeavesNoReservationAndNoCharge(t *testing.T) {
	failures := 0
	for seed := range uint64(60) {
		w, err := New(Options{Seed: seed, Grid: sites.Grid{Sites: []sites.Site{site("a", 1, 4, 1), site("b", 1, 4, 1), site("c", 1, 4, 1)}}, StartDelay: time.Second})
		s := scenario{t, w}
		s.must(err)
		victim := s.Sites[s.Random.IntN(3)]
		s.After(s.UpTo(12*time.Second), oneOf(s.Random,
			func() { victim.AddLocalJobs("main", []workload.Job{{Cores: 1, Run: 5 * time.Minute}}) },
			func() { victim.KillJob(false) },
			func() { victim.ManagerDown = true },
			func() { victim.DiskFull = true },
			func() { victim.CutOff = true },
		))
		s.After(6*time.Minute, func() { victim.ManagerDown, victim.DiskFull, victim.CutOff = false, false, false })
		// At rest, no site has a job or a reservation, and no money is held.
		status, leases := s.run(wide()), s.Broker.Leases()
		s.expect(status.State == api.Done, status)
		for _, l := range leases {
			if leases[l.Lead-1].LastTicket == 0 {
				failures++
				s.expect(l.Charge == 0, status)
			}
		}
	}
	if failures == 0 {
		t.Error("no co-allocation failed")
	}
}

func TestASiteThatStartsLatePaysItsPenalty(t *testing.T) {
	late := site("late", 2, 4, 1)
	late.LatePenalty = 0.25
	s := newScenario(t, site("prompt", 2, 4, 1), late)
	s.Sites[1].Lateness = 40 * time.Second
	status, leases := s.run(wide()), s.Broker.Leases()
	l := leases[slices.IndexFunc(leases, func(l *core.Lease) bool { return l.Site.Name == "late" })]
	s.expect(status.State == api.Done && within(l.Compensation, l.Rate.Cost(l.Elapsed).Float()/4, 0.001), status)
}

func TestAReservationThatHoldsMostOfTheBudgetIsKept(t *testing.T) {
	s := newScenario(t, site("free", 2, 4, 0), site("paid", 2, 4, 3))
	submission := s.rehearse(wide(), 1)
	rehearsed := len(s.Broker.Leases())
	s.Sites[1].AddLocalJobs("main", []workload.Job{{Cores: 8, Run: 3 * time.Hour}})
	s.must(s.RunFor(time.Minute))
	submission.Budget, submission.Deadline.After = new(units.Credit*5/2), units.Seconds(5*time.Hour)
	status := s.run(submission)
	s.expect(status.State == api.Done && len(s.Broker.Leases()) == rehearsed+2, status)
}
