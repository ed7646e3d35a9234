package world

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// newLongScenario is for hours of work. Its agents report less often.
func newLongScenario(t *testing.T, grid ...sites.Site) scenario {
	w, err := New(Options{Seed: 1, Grid: sites.Grid{Sites: grid}, StartDelay: 2 * time.Second, Large: true})
	s := scenario{t, w}
	s.must(err)
	s.must(s.RunFor(time.Minute))
	return s
}

// of gives a sweep of an account that has credits enough.
func (s scenario) of(account market.Account, tasks int, runtime time.Duration) Submission {
	s.must(s.Broker.Grant(account, 10_000*units.Credit))
	submission := sweep(tasks, runtime, 0)
	submission.Account, submission.Name = account, fmt.Sprint("app-", len(s.Broker.store.applications))
	return submission
}

// flood submits many applications of one task each.
func (s scenario) flood(account market.Account, count int, runtime time.Duration) (ids []core.ApplicationID) {
	for range count {
		ids = append(ids, s.submit(s.of(account, 1, runtime)))
		s.must(s.RunFor(planningTime))
	}
	return ids
}

// endsWithin wants an application to be quoted an end within some time, and to have one.
func (s scenario) endsWithin(submission Submission, limit time.Duration) {
	s.Helper()
	id := s.submit(submission)
	quoted := s.Broker.Status(id).Quoted
	if quoted != nil && quoted.End.Sub(s.now) > limit {
		s.Errorf("it is quoted %s, and should end within %s", quoted.End.Sub(s.now), limit)
	}
	s.must(s.RunFor(limit))
	if status := s.Broker.Status(id); status.State != api.Done {
		s.Fatalf("it has not ended after %s: %+v\n%s", limit, status, describeLeases(s.Broker.Leases()))
	}
}

// coresOf averages over some time the cores that an account's tasks run on.
func (s scenario) coresOf(account market.Account, period time.Duration) (cores float64) {
	const samples = 50
	for range samples {
		s.must(s.RunFor(period / samples))
		for _, l := range s.Broker.Leases() {
			if !l.Settled() && !l.Started.IsZero() && s.Broker.store.applications[l.Application-1].Account == account {
				cores += float64(l.Cores) / samples
			}
		}
	}
	return cores
}

func (s scenario) wantNoLostWork() {
	s.Helper()
	for _, app := range s.Broker.store.applications {
		if slices.ContainsFunc(s.Broker.Attempts(app.ID), func(a core.Attempt) bool { return a.Outcome != core.Succeeded }) {
			s.Errorf("a task of application %s was cut", app.ID)
		}
	}
}

func TestATaskDoesNotWaitForTwoThousandApplicationsOfAnotherAccount(t *testing.T) {
	t.Parallel()
	s := newLongScenario(t, site("only", 1, 4, 1))
	ids := s.flood("greedy", 2000, 10*time.Minute)
	s.must(s.RunFor(time.Minute))
	if leases := len(s.Broker.Leases()); leases > 12 {
		t.Errorf("%d leases were bought for 4 cores", leases)
	}
	last := s.Broker.Status(ids[len(ids)-1])
	s.expect(strings.Contains(last.Reason, "waits for its turn") && last.Held == 0, last)
	// The account's own quotes count all that is before them.
	s.expect(last.ExpectedEnd.Sub(s.now) > 70*time.Hour && last.ExpectedEnd.Sub(s.now) < 150*time.Hour, last)
	s.endsWithin(s.of("other", 1, time.Second), 10*time.Minute)
	s.wantNoLostWork()
}

func TestASmallApplicationGetsTheNextCore(t *testing.T) {
	t.Parallel()
	limited := func(limits sites.Limits) sites.Site {
		s := site("only", 4, 4, 1)
		s.Limits = limits
		return s
	}
	grids := map[string]sites.Site{"one node": site("only", 1, 4, 1), "nodes": site("only", 3, 2, 1), "few cores": limited(sites.Limits{Cores: 4}), "few jobs": limited(sites.Limits{Jobs: 4})}
	loads := map[string]func(scenario){
		"a campaign": func(s scenario) { s.submit(s.of("lab", 2000, time.Minute)) },
		"a promised campaign": func(s scenario) {
			campaign := s.of("lab", 2000, time.Minute)
			campaign.Deadline.After, campaign.Optimize = units.Seconds(100*time.Hour), api.OptimizeTime
			s.submit(campaign)
		},
		"a campaign with little slack": func(s scenario) {
			campaign := s.of("lab", 2000, time.Minute)
			campaign.Deadline.After, campaign.Optimize = units.Seconds(14*time.Hour), api.OptimizeTime
			s.submit(campaign)
		},
		"many applications": func(s scenario) { s.flood("lab", 36, time.Minute) },
		"many campaigns": func(s scenario) {
			for range 12 {
				s.submit(s.of("lab", 200, time.Minute))
			}
		},
	}
	for gridName, grid := range grids {
		for loadName, load := range loads {
			t.Run(gridName+"/"+loadName, func(t *testing.T) {
				s := newScenario(t, grid)
				load(s)
				s.must(s.RunFor(150 * time.Second))
				for _, account := range []market.Account{"other", "lab"} {
					s.endsWithin(s.of(account, 1, time.Second), 90*time.Second)
				}
				s.wantNoLostWork()
			})
		}
	}
}

func TestAllThatWaitInLineRunInTheirOrderAndKeepTheCoresBusy(t *testing.T) {
	t.Parallel()
	s := newScenario(t, site("only", 1, 4, 1))
	start, ids := s.now, s.flood("lab", 60, time.Minute)
	s.Broker.Crash()
	s.Broker.Start()
	last := s.rest(ids[59])
	s.expect(last.State == api.Done && last.Ended.Sub(start) < 18*time.Minute && last.Ended.After(s.Broker.Status(ids[50]).Ended), last)
}

func TestAccountsShareByTheirRecentUse(t *testing.T) {
	t.Parallel()
	for _, nodes := range []int{1, 4} {
		s := newLongScenario(t, site("only", nodes, 8/nodes, 1))
		// Several applications get an account no more than one does.
		for range 3 {
			s.submit(s.of("early", 4000, 10*time.Minute))
		}
		s.must(s.RunFor(3 * time.Hour))
		s.submit(s.of("late", 4000, 10*time.Minute))
		s.must(s.RunFor(25 * time.Minute))
		first := s.coresOf("late", 20*time.Minute)
		s.must(s.RunFor(3 * time.Hour))
		if later := s.coresOf("late", time.Hour); first < 4.5 || first > 7 || later < 3.5 || later > 4.5 {
			t.Errorf("on %d nodes the late account has %.1f of 8 cores at first, and %.1f later\n%s", nodes, first, later, describeLeases(s.Broker.Leases()))
		}
		s.wantNoLostWork()
	}
}

func TestTurnsStayWithinClasses(t *testing.T) {
	t.Parallel()
	s := newScenario(t, site("only", 2, 2, 1))
	campaign := s.of("lab", 400, time.Minute)
	campaign.Class = market.Priority
	s.submit(campaign)
	s.must(s.RunFor(3 * time.Minute))
	ordinary, urgent := s.submit(s.of("other", 1, time.Second)), s.of("third", 1, time.Second)
	s.must(s.RunFor(5 * time.Minute))
	s.expect(s.Broker.Status(ordinary).State == api.Waiting, s.Broker.Status(ordinary))
	urgent.Class = market.Priority
	s.endsWithin(urgent, 90*time.Second)
}

func TestATurnBreaksNoPromise(t *testing.T) {
	t.Parallel()
	for _, deadline := range []time.Duration{40 * time.Minute, 70 * time.Minute, 2 * time.Hour} {
		s := newScenario(t, site("only", 2, 2, 1))
		promised := s.of("lab", 100, time.Minute)
		promised.Deadline.After = units.Seconds(deadline)
		id := s.submit(s.rehearse(promised, 16))
		s.must(s.RunFor(2 * time.Minute))
		s.submit(s.of("other", 400, 5*time.Minute))
		s.submit(s.of("third", 4, 3*time.Hour))
		s.must(s.RunFor(deadline))
		s.expect(s.Broker.Status(id).Admission == api.Admitted && inTime(s.Broker.Status(id)), s.Broker.Status(id))
	}
}

func TestAWideTaskGetsItsCoresOnOneNode(t *testing.T) {
	t.Parallel()
	s := newScenario(t, site("only", 4, 4, 1))
	// Campaigns that keep to a few tasks at once leave small leases on every node.
	for range 16 {
		campaign := s.of("lab", 100, time.Minute)
		campaign.MaxRunning = 1
		s.submit(campaign)
		s.must(s.RunFor(time.Second))
	}
	s.must(s.RunFor(150 * time.Second))
	wide := s.of("other", 1, time.Second)
	wide.Resources.Cores = 4
	s.endsWithin(wide, 90*time.Second)
	s.wantNoLostWork()
}
