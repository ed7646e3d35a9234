package world

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// overSSH is a user's own grid of three sites of two cores. A core-minute costs one credit.
func overSSH(t *testing.T) scenario {
	var grid sites.Grid
	for _, name := range []string{"a", "b", "c"} {
		far := site(name, 1, 2, 60)
		far.SSH = name
		grid.Sites = append(grid.Sites, far)
	}
	w, err := New(Options{Seed: 1, Grid: grid, GridID: "own", StartDelay: 2 * time.Second})
	s := scenario{t, w}
	s.must(err)
	return s
}

func withAgents(t *testing.T) scenario {
	return newScenario(t, site("a", 1, 2, 60), site("b", 1, 2, 60), site("c", 1, 2, 60))
}

func (s scenario) begin(submission Submission, length time.Duration) core.ApplicationID {
	s.Helper()
	id, err := s.Broker.Submit(submission)
	s.must(errors.Join(err, s.RunFor(length)))
	return id
}

func (s scenario) after(length time.Duration, id core.ApplicationID) api.Status {
	s.Helper()
	s.must(s.RunFor(length))
	return s.Broker.Status(id)
}

func TestTasksOfADeadSiteMoveAndItsLeasesAreWrittenOff(t *testing.T) {
	for name, makeScenario := range map[string]func(*testing.T) scenario{"over ssh": overSSH, "with agents": withAgents} {
		t.Run(name, func(t *testing.T) {
			s := makeScenario(t)
			id := s.begin(sweep(18, time.Minute, 0), 90*time.Second)
			s.Sites[0].Die()
			silent := s.after(45*time.Second, id)
			s.expect(strings.Contains(silent.Reason, "a is away") && silent.SilentLeases > 0 && silent.Tasks.Running <= 4, silent)
			s.expect(silent.ExpectedEnd.Sub(s.Now()) > time.Minute, silent)
			done := s.after(4*time.Minute, id)
			s.expect(done.State == api.Done && done.Held > 0 && done.OpenLeases == done.SilentLeases, done)
			settled := s.rest(id)
			s.expect(settled.Held == 0 && within(settled.Spent, 19, 0.1), settled)
		})
	}
}

func TestTasksOfADeadSiteWaitForTheMoneyThatItHolds(t *testing.T) {
	s, submission := overSSH(t), sweep(18, time.Minute, 0)
	submission.Budget = new(21 * units.Credit)
	id := s.begin(submission, 20*time.Second)
	s.Sites[0].Die()
	waiting := s.after(6*time.Minute, id)
	s.expect(!waiting.State.Ended() && waiting.Held > 0 && waiting.ExpectedEnd.IsZero() && strings.Contains(waiting.Reason, "larger budget"), waiting)
	status := s.rest(id)
	s.expect(status.State == api.Done, status)
}

func TestSiteThatComesBackAddsNoSecondResult(t *testing.T) {
	for away := 40 * time.Second; away < 30*time.Minute; away *= 2 {
		s := overSSH(t)
		id := s.begin(sweep(60, time.Minute, 0), 90*time.Second)
		s.Sites[0].CutOff = true
		s.must(s.RunFor(away))
		s.Sites[0].CutOff = false
		status := s.rest(id)
		s.expect(status.State == api.Done && status.Tasks.Done == 60, status)
	}
}

func TestLaptopWithNoLinkFindsTheWorkDone(t *testing.T) {
	for _, sleeps := range []bool{false, true} {
		s := overSSH(t)
		id := s.begin(sweep(18, time.Minute, 0), 30*time.Second)
		bought := len(s.Broker.Leases())
		for _, far := range s.Sites {
			far.CutOff = true
		}
		offline := s.after(2*time.Minute, id)
		s.expect(offline.ExpectedEnd.IsZero() && offline.Tasks.Running == 0, offline)
		if sleeps {
			s.Broker.Crash()
		}
		s.must(s.RunFor(3 * time.Hour))
		s.Broker.Start()
		// The links do not all come back at once.
		for i, far := range s.Sites {
			s.After(time.Minute+time.Duration(i)*time.Second, func() { far.CutOff = false })
		}
		status := s.rest(id)
		ranAgain := slices.ContainsFunc(s.Broker.Leases()[bought:], func(l *core.Lease) bool { return l.Attempts > 0 })
		s.expect(status.State == api.Done && !ranAgain && within(status.Spent, 18, 0.15), status)
	}
}

func TestAnOutageDoesNotHaveLongTasksPaidTwice(t *testing.T) {
	for away, mostSpent := range map[time.Duration]float64{5 * time.Minute: 61, 20 * time.Minute: 67} {
		s := newScenario(t, site("a", 1, 1, 60), site("b", 1, 1, 60))
		id := s.begin(sweep(1, time.Hour, 0), 10*time.Minute)
		seller := s.Sites[slices.IndexFunc(s.Sites, (*Site).busy)]
		seller.CrashAgent()
		s.After(away, seller.StartAgent)
		status := s.rest(id)
		s.expect(status.State == api.Done && status.Spent.Float() < mostSpent, status)
	}
}

func TestOutcomeIsNotHeldBackByAManagerThatHangs(t *testing.T) {
	s := newScenario(t, site("only", 1, 1, 1))
	id := s.begin(sweep(1, time.Minute, 0), 30*time.Second)
	s.Sites[0].ManagerDown = true
	status := s.after(3*time.Minute, id)
	s.expect(status.State == api.Done && status.Held > 0, status)
}

func TestCancelledRunIsWrittenOffWhenALaterLoginFails(t *testing.T) {
	s := overSSH(t)
	id := s.begin(sweep(18, time.Minute, 0), 30*time.Second)
	for _, far := range s.Sites {
		far.Die()
	}
	// A lease is written off only when it cannot be running any more.
	longest := slices.MaxFunc(s.Broker.Leases(), func(a, b *core.Lease) int { return cmp.Compare(a.Paid, b.Paid) })
	s.must(errors.Join(s.Broker.Cancel(id), s.RunFor(longest.Paid+time.Hour)))
	s.Broker.Crash()
	s.Broker.Start()
	untried := s.after(10*time.Minute, id)
	s.expect(untried.SilentLeases == untried.OpenLeases && untried.Held > 0, untried)
	for _, far := range s.Sites {
		refused := wire.Report{Stamp: wire.Stamp{Incarnation: "login"}, Problem: "Connection refused"}
		s.must(errorOf(s.Broker.reconcile(core.SiteID{Grid: "own", Name: far.Name}, refused)))
	}
	status := s.after(10*time.Second, id)
	s.expect(status.AtRest() && status.Held == 0, status)
}
