package world

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestALongTaskAmongShortOnesIsNotCutWhileMoneyRemains(t *testing.T) {
	for _, long := range []time.Duration{65 * time.Second, 5 * time.Minute} {
		for _, turn := range []int{1, 20, 40} {
			t.Run(fmt.Sprint(long, " in turn ", turn), func(t *testing.T) {
				s, submission, turnOf := withAgents(t), sweep(40, 10*time.Second, long+4*time.Minute), turns()
				submission.Program = func(task, _, _ int) (time.Duration, int) {
					if turnOf(task) == turn {
						return long, 0
					}
					return 10 * time.Second, 0
				}
				// This is twice what the work costs.
				submission.Budget = new(units.Credit * units.Credits(2*(390*time.Second+long)/time.Minute))
				status := s.run(submission)
				s.expect(inTime(status) && s.unfinishedAttempts(1) == 0, status)
			})
		}
	}
}

func TestASitesLimitOnJobsIsKeptAndCostsLittleTime(t *testing.T) {
	for _, limit := range []int{2, 4, 6} {
		limited := site("limited", 4, 8, 1)
		limited.Limits.Jobs = limit
		s, submission := newScenario(t, limited), scattered(rand.New(rand.NewPCG(1, 1)), 256, 20*time.Second, 0.3)
		id, quote, err := s.Broker.SubmitWithQuote(submission)
		s.must(err)
		jobs, cores := 0, 0
		s.runUntil("its end", 200*time.Millisecond, func() bool {
			jobs, cores = max(jobs, len(s.Sites[0].manager.jobs)), max(cores, s.Sites[0].Use().Leased)
			return s.Broker.Status(id).AtRest()
		})
		// A job has at most one node.
		status, usable := s.rest(id), 8*min(limit, 4)
		ideal := 256 * 20 * time.Second / time.Duration(usable)
		if quoted := chosen(quote).Duration.Duration(); quoted < ideal || quoted > ideal*5/4 {
			t.Errorf("a limit of %d is quoted at %s, for work of %s", limit, quoted, ideal)
		}
		if status.State != api.Done || jobs > limit || cores < usable || status.Ended.Sub(status.Submitted) > ideal*5/4 {
			t.Errorf("a limit of %d gave %d jobs on %d cores, and it is %s after %s:\n%s",
				limit, jobs, cores, status.State, status.Ended.Sub(status.Submitted), describeLeases(s.Broker.Leases()))
		}
	}
}

func TestALimitOfOneJobDoesNotHideTheCheaperCluster(t *testing.T) {
	limited := site("limited", 1, 4, 10)
	limited.Limits.Jobs = 1
	limited.Clusters = append(limited.Clusters, sites.Cluster{Name: "cheap", Nodes: 2, CoresPerNode: 4, Speed: 1, Price: units.Credit})
	s := newScenario(t, limited)
	status := s.run(sweep(12, 10*time.Second, time.Hour))
	s.expect(inTime(status) && within(status.Spent, 120.0/3600, 0.1), status)
}

func TestACoAllocationTakesNoMoreJobsThanASiteAllows(t *testing.T) {
	limited := site("limited", 2, 4, 1)
	limited.Limits.Jobs = 1
	limited.Clusters = append(limited.Clusters, sites.Cluster{Name: "second", Nodes: 1, CoresPerNode: 4, Speed: 1, Price: units.Credit})
	s := newScenario(t, limited, site("dear", 1, 4, 5))
	status := s.run(wide())
	s.expect(status.State == api.Done && len(s.Broker.Leases()) == 2, status)
}

func TestStagesThatCoAllocateTheSameNodesTakeTurns(t *testing.T) {
	s := newScenario(t, site("a", 2, 4, 1), site("b", 1, 4, 1))
	status := s.run(staged(wide(), "left", "right"))
	s.expect(status.State == api.Done && status.Ended.Sub(status.Submitted) < 30*time.Minute, status)
}
