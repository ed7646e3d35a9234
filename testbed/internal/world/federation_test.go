package world

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

func TestTwoSubmissionsRaceForAnAccountsLastCredits(t *testing.T) {
	owned := site("owned", 4, 4, 1)
	owned.Owner = "landlord"
	s := newScenario(t, owned)
	s.must(s.Broker.Grant("lab", 3*units.Credit))
	for _, name := range []string{"first", "second"} {
		submission := sweep(120, time.Minute, 0)
		submission.Name, submission.Account = name, "lab"
		s.must(errorOf(s.Broker.Submit(submission)))
	}
	first, other := s.rest(1), s.rest(2)
	spent := first.Spent + other.Spent
	s.expect(within(spent, 3, 0.02) && (first.State == api.OutOfBudget || other.State == api.OutOfBudget), other)
	if balances := s.Broker.store.balances; balances["lab"] != 3*units.Credit-spent || balances["landlord"] != spent {
		t.Errorf("%s was spent, and the balances are %v", spent, balances)
	}
}

func TestSiteSellsOnlyToItsAllowList(t *testing.T) {
	private := site("private", 4, 4, 1)
	private.Allow = []string{"friends"}
	s, submission := newScenario(t, private), sweep(10, time.Minute, 0)
	s.must(errors.Join(s.Broker.Grant("friends", units.Credit), s.Broker.Grant("strangers", units.Credit)))
	submission.Account = "strangers"
	if _, err := s.Broker.Submit(submission); err == nil || !strings.Contains(err.Error(), "allow list") {
		t.Errorf("a stranger got %v", err)
	}
	submission.Account = "friends"
	status := s.run(submission)
	s.expect(status.State == api.Done, status)
}

func TestParallelTasksTakeAndPayForTheirNodes(t *testing.T) {
	for name, test := range map[string]struct {
		spread              api.Spread
		cores, nodes, price int
	}{
		"nodes":       {api.Spread{Nodes: 3}, 2, 3, 6},
		"ranks":       {api.Spread{Ranks: 7}, 0, 2, 8},
		"ranks a few": {api.Spread{Ranks: 3}, 1, 3, 3},
		"exclusive":   {api.Spread{Exclusive: true}, 1, 1, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s, submission := newScenario(t, site("narrow", 1, 1, 50), site("wide", 4, 4, 1)), sweep(6, 10*time.Minute, 2*time.Hour)
			submission.Spread, submission.Resources.Cores = test.spread, test.cores
			status := s.run(submission)
			s.expect(inTime(status) && within(status.Spent, float64(test.price), 0.01) && s.Broker.Leases()[0].Shape.Nodes == test.nodes, status)
		})
	}
}

func TestCancelAtAnyMomentEmptiesTheQueue(t *testing.T) {
	for _, away := range []bool{false, true} {
		for after := time.Duration(0); after < 7*time.Second; after += 130 * time.Millisecond {
			s := newScenario(t, site("only", 2, 2, 1))
			id, err := s.Broker.Submit(sweep(10, time.Hour, 0))
			s.must(errors.Join(err, s.RunFor(after)))
			if away {
				s.Sites[0].CrashAgent()
				s.After(time.Minute, s.Sites[0].StartAgent)
			}
			s.must(s.Broker.Cancel(id))
			status := s.rest(id)
			s.expect(status.State == api.Cancelled && status.Held == 0 && s.Now().Sub(status.Ended) < 2*time.Minute, status)
		}
	}
}

func TestCallsToTheManagerStayFlat(t *testing.T) {
	perMinute := func(tasks int) float64 {
		s := newScenario(t, site("only", 4, 4, 1))
		status := s.run(sweep(tasks, time.Hour/time.Duration(tasks), 0))
		return float64(s.Sites[0].manager.calls) / status.Ended.Sub(status.Submitted).Minutes()
	}
	if few, many := perMinute(48), perMinute(5000); many > 1.2*few {
		t.Errorf("%.0f calls a minute for 48 tasks, and %.0f for 5,000", few, many)
	}
}

func TestBrokerRestoredFromABackupFinishesTheWork(t *testing.T) {
	s := newScenario(t, site("only", 1, 4, 1))
	id, err := s.Broker.Submit(sweep(200, 3*time.Second, 0))
	s.must(errors.Join(err, s.RunFor(30*time.Second)))
	// From here on nothing reaches the store or the books, as if those were put back later.
	s.Broker.Tamper = func(changes *core.Changes) { *changes = core.Changes{} }
	s.must(s.RunFor(30 * time.Second))
	s.Broker.Crash()
	s.Broker.Tamper = nil
	s.Broker.Start()
	s.must(s.RunFor(10 * time.Minute))
	status := s.Broker.Status(id)
	s.expect(status.State == api.Done && status.Held == 0, status)
	s.must(s.auditor.checkRows(s.Broker.store.applications[0], s.Broker.store.leasesOf(1)))
}

func TestSiteThatDoesNotReturnAfterARestartIsShownAway(t *testing.T) {
	s := newScenario(t, site("gone", 1, 1, 1))
	id, err := s.Broker.Submit(sweep(1, time.Hour, 0))
	s.must(errors.Join(err, s.RunFor(time.Minute)))
	s.Sites[0].CutOff = true
	s.Broker.Crash()
	s.Broker.Start()
	s.must(s.RunFor(time.Minute))
	status, sites := s.Broker.Status(id), s.Broker.core.Sites(s.Now(), core.SharedGrid)
	s.expect(strings.Contains(status.Reason, "away") && len(sites) == 1 && sites[0].Health == "away", status)
}
