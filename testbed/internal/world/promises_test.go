package world

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

func (s scenario) submit(submission Submission) core.ApplicationID {
	s.Helper()
	id, err := s.Broker.Submit(submission)
	s.must(err)
	return id
}

func TestDeadlineSurvivesTheDeathOfTheCheapestSite(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(120, time.Minute, 40*time.Minute)
	// Half on each site costs 6. The budget has no room for the dead site's hold as well.
	submission.Budget = new(units.Credit * 66 / 10)
	s.After(15*time.Minute, s.Sites[0].Die)
	id := s.submit(submission)
	s.must(s.RunFor(40 * time.Minute))
	status := s.Broker.Status(id)
	s.expect(inTime(status) && status.Held == 0, status)
	s.Sites[0].Revive()
	s.rest(id)
}

func TestTooSmallAChanceIsRefusedWithLimitsThatWork(t *testing.T) {
	s, submission := newScenario(t, site("only", 1, 4, 1)), sweep(120, time.Minute, 20*time.Minute)
	submission = s.rehearse(submission, 20)
	quote := s.refusalOf(submission)
	if *quote.Chance > 0.05 || !strings.Contains(quote.Reason, "--deadline") || quote.NearestDeadline.Duration() > 43*time.Minute {
		t.Errorf("%+v", quote)
	}
	submission.Deadline.After = quote.NearestDeadline
	status := s.run(submission)
	s.expect(inTime(status) && status.Admission == api.Admitted, status)
}

func TestAGuessEarnsAPromiseOnlyOnceItIsBorneOut(t *testing.T) {
	s, submission := newScenario(t, site("only", 2, 4, 1)), sweep(64, 20*time.Second, 6*time.Minute)
	id := s.submit(submission)
	s.expect(s.Broker.Status(id).Admission == api.OnTrial, s.Broker.Status(id))
	status := s.rest(id)
	s.expect(inTime(status) && status.Admission == api.Admitted, status)

	// An account whose estimates have proved right is believed at once.
	for i := range 12 {
		past := sweep(8, 20*time.Second, 0)
		past.Name = fmt.Sprint("past-", i)
		s.run(past)
	}
	submission.Name = "another program"
	status = s.Broker.Status(s.submit(submission))
	s.expect(status.Admission == api.Admitted && status.Quoted.Basis == api.BasisEstimate, status)
}

// misled is a scenario whose broker has seen estimates that were from one to four times too high.
func misled(t *testing.T) scenario {
	s := newScenario(t, site("only", 4, 8, 1))
	for i := range 8 {
		submission := sweep(8, 20*time.Second, 0)
		submission.Name, submission.Estimate = fmt.Sprint("past-", i), submission.Estimate*units.Seconds(1+i%4)
		s.run(submission)
	}
	return s
}

func TestATrialAdmitsWhatAnEstimateWouldRefuse(t *testing.T) {
	s, submission := misled(t), sweep(320, time.Minute, 25*time.Minute)
	submission.Estimate, submission.Budget = 3*submission.Estimate, new(7*units.Credit)
	id := s.submit(submission)
	s.expect(s.Broker.Status(id).Admission == api.OnTrial, s.Broker.Status(id))
	status := s.rest(id)
	s.expect(inTime(status) && status.Admission == api.Admitted && within(status.Quoted.Cost, status.Spent.Float(), 0.05), status)
}

func TestATrialThatFailsHasSpentLittleAndCanGoOn(t *testing.T) {
	s, submission := misled(t), sweep(320, 3*time.Minute, 20*time.Minute)
	id := s.submit(submission)
	status := s.rest(id)
	s.expect(status.Admission == api.Refused && status.Paused && status.Tasks.Done < 40, status)
	s.expect(len(status.Advice) > 0 && status.Advice[0].Amendment.Deadline.After.Duration() > 20*time.Minute, status)
	s.must(s.Broker.Resume(id, false))
	status = s.rest(id)
	s.expect(status.State == api.Done && status.Admission == api.Unpromised, status)
}

func TestLaterArrivalsGiveWayToAPromise(t *testing.T) {
	s := newScenario(t, site("only", 2, 4, 1))
	promised := sweep(80, time.Minute, 40*time.Minute)
	promised.NotBefore.After = units.Seconds(5 * time.Minute)
	promised = s.rehearse(promised, 16)
	first := s.submit(promised)
	s.expect(s.Broker.Status(first).Admission == api.Admitted, s.Broker.Status(first))
	hog := sweep(1000, time.Minute, 0)
	hog.Name = "hog"
	second := s.submit(hog)
	status := s.rest(first)
	s.expect(inTime(status), status)
	// No task of the other was lost.
	status = s.Broker.Status(second)
	s.expect(status.State == api.Done && len(s.Broker.Attempts(second)) == 1000, status)
}

func TestALargeApplicationMakesRoomForASmallOne(t *testing.T) {
	s, large := newScenario(t, site("only", 2, 4, 1)), sweep(1000, time.Minute, 3*time.Hour)
	large.Optimize = api.OptimizeTime
	first := s.submit(s.rehearse(large, 16))
	s.must(s.RunFor(10 * time.Minute))
	s.expect(s.Broker.Status(first).Admission == api.Admitted, s.Broker.Status(first))
	small := sweep(40, time.Minute, 20*time.Minute)
	small.Name, small.Budget = "small", new(2*units.Credit)
	status := s.run(small)
	s.expect(inTime(status), status)
	status = s.rest(first)
	s.expect(inTime(status) && len(s.Broker.Attempts(first)) == 1000, status)
}

func TestAPromisesUpperCostIsSetAside(t *testing.T) {
	s := newScenario(t, site("only", 2, 4, 1))
	s.must(s.Broker.Grant("lab", 3*units.Credit))
	promised, other := sweep(80, time.Minute, 3*time.Hour), sweep(120, time.Minute, 0)
	promised.NotBefore.After, promised.Account, other.Account, other.Name = units.Seconds(time.Hour), "lab", "lab", "other"
	promised = s.rehearse(promised, 16)
	other = s.rehearse(other, 16)
	if quote, err := s.Broker.Quote(other); err != nil || !quote.Feasible {
		t.Fatalf("the account cannot pay for the second application alone: %v, %+v", err, quote)
	}
	first := s.submit(promised)
	s.refusalOf(other)
	status := s.rest(first)
	s.expect(inTime(status), status)
}

func TestAWarningNamesRemediesThatWork(t *testing.T) {
	for _, remedy := range []string{"budget", "deadline"} {
		s, submission := cheapAndDear(t), sweep(120, time.Minute, time.Hour)
		submission.Budget = new(3 * units.Credit)
		id := s.submit(submission)
		s.must(s.RunFor(5 * time.Minute))
		status := s.Broker.Status(id)
		s.expect(*status.Chance > 0.9 && status.Warning == nil, status)

		s.must(s.Broker.Amend(id, api.Amendment{Deadline: units.Deadline{After: units.Seconds(12 * time.Minute)}}))
		s.must(s.RunFor(time.Second))
		status = s.Broker.Status(id)
		if *status.Chance > 0.5 || status.Warning == nil || status.Warning.Budget == nil || status.Warning.Deadline.IsZero() {
			t.Fatalf("%v, %+v", *status.Chance, status.Warning)
		}
		change := api.Amendment{Budget: status.Warning.Budget}
		if remedy == "deadline" {
			change = api.Amendment{Deadline: units.Deadline{At: status.Warning.Deadline}}
		}
		s.must(s.Broker.Amend(id, change))
		s.must(s.RunFor(time.Second))
		s.expect(s.Broker.Status(id).Warning == nil, s.Broker.Status(id))
		status = s.rest(id)
		s.expect(inTime(status), status)
	}
}

func TestOnlySpeculationCopiesAStraggler(t *testing.T) {
	for _, speculate := range []bool{false, true} {
		s, submission, starts := newScenario(t, site("only", 2, 4, 1)), sweep(40, time.Minute, 0), map[int]int{}
		submission.Speculate, submission.Program = speculate, func(task, _, _ int) (time.Duration, int) {
			starts[task]++
			if task == 7 && starts[task] == 1 {
				return 8 * time.Minute, 0
			}
			return time.Minute, 0
		}
		status := s.run(submission)
		quick := status.Ended.Sub(status.Submitted) < 9*time.Minute
		s.expect(status.State == api.Done && quick == speculate && (starts[7] == 2) == speculate && len(s.Broker.Attempts(1)) == 40, status)
	}
}

func TestAFailingSiteIsAvoidedAndThenUsedAgain(t *testing.T) {
	s := cheapAndDear(t)
	s.After(10*time.Minute, func() { s.Sites[0].DiskFull = true })
	s.After(40*time.Minute, func() { s.Sites[0].DiskFull = false })
	status := s.run(sweep(400, time.Minute, 4*time.Hour))
	onCheap := func(from, to time.Duration) int {
		return len(slices.DeleteFunc(slices.Clone(s.Broker.Leases()), func(l *core.Lease) bool {
			at := l.Bought.Sub(status.Submitted)
			return l.Site.Name != "cheap" || at < from || at > to
		}))
	}
	s.expect(inTime(status) && onCheap(11*time.Minute, 40*time.Minute) <= 12 && onCheap(40*time.Minute, time.Hour) > 0 && status.Sites[0].Tasks > 200, status)
}
