package world

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

// eightCores is a grid on which a second of a core costs one credit.
func eightCores(t *testing.T) scenario { return newScenario(t, site("only", 2, 4, 3600)) }

// misjudged is 48 tasks that cost 480 credits on eightCores, with an estimate that is so many times their time.
func misjudged(factor float64, budget units.Credits) Submission {
	submission := sweep(48, 10*time.Second, 5*time.Minute)
	submission.Estimate, submission.Budget = units.Seconds(factor*float64(submission.Estimate)), new(budget*units.Credit)
	return submission
}

func TestAnEstimateThreeTimesTooLowGetsNoPromiseAndAnEarlyWarning(t *testing.T) {
	for _, amends := range []bool{false, true} {
		s := eightCores(t)
		id, quote, err := s.Broker.SubmitWithQuote(misjudged(1.0/3, 320))
		s.must(err)
		if *quote.Chance > 0.85 || quote.Admission == api.Admitted || chosen(quote).CostUpper < 480*units.Credit || !strings.Contains(quote.Note, "--measure") {
			t.Errorf("%+v", quote)
		}
		s.runUntil("a warning", time.Second, func() bool { status := s.Broker.Status(id); return status.Warning != nil && status.Tasks.Done > 0 })
		warned := s.Broker.Status(id)
		s.expect(warned.Spent+warned.Accrued < 320*units.Credit/3 && warned.Warning.Budget != nil, warned)
		if amends {
			s.must(s.Broker.Amend(id, api.Amendment{Budget: warned.Warning.Budget}))
			status := s.rest(id)
			s.expect(inTime(status), status)
			continue
		}
		// Its own estimate fitted, so it goes on until its money ends.
		status := s.rest(id)
		s.expect(status.State == api.OutOfBudget && status.Tasks.Done >= 29, status)
	}
}

func TestAnEstimateThreeTimesTooHighIsTriedAndEndsInTime(t *testing.T) {
	s := eightCores(t)
	id, quote, err := s.Broker.SubmitWithQuote(misjudged(3, 800))
	s.must(err)
	status := s.rest(id)
	s.expect(quote.SampleFirst && inTime(status) && within(status.Spent, 480, 0.05), status)
}

func TestASampleRefusesWithinItsBudget(t *testing.T) {
	for most, limit := range map[units.Credits]*api.SampleBudget{24: nil, 60: {Share: 0.25}, 35: {Credits: 35 * units.Credit}} {
		s, submission := eightCores(t), misjudged(1, 240)
		submission.SampleBudget = limit
		status := s.run(submission)
		s.expect(status.Admission == api.Refused && status.Paused && status.Tasks.Done > 0 && status.Spent <= most*units.Credit && status.Advice[0].Budget != nil, status)
	}
}

func TestWithNoSampleBudgetTheEstimateDecides(t *testing.T) {
	s, submission := eightCores(t), misjudged(3, 800)
	submission.SampleBudget = &api.SampleBudget{}
	s.refusalOf(submission)
	submission.Estimate /= 3
	status := s.run(submission)
	s.expect(inTime(status), status)
}

func TestALoneTaskRunsOnAFairChance(t *testing.T) {
	for runtime, want := range map[time.Duration]api.State{40 * time.Second: api.Done, 2 * time.Minute: api.OutOfBudget} {
		s, submission := eightCores(t), sweep(1, runtime, time.Hour)
		submission.Estimate, submission.Budget = units.Seconds(2*time.Minute), new(5*units.Credit)
		s.refusalOf(submission)
		submission.Budget = new(60 * units.Credit)
		id, quote, err := s.Broker.SubmitWithQuote(submission)
		s.must(err)
		if *quote.Chance > 0.5 || quote.SampleFirst || !strings.Contains(strings.Join(quote.Warnings, " "), "spends all 60 credits") {
			t.Errorf("%+v", quote)
		}
		// It has one try, with the whole budget.
		status := s.rest(id)
		s.expect(status.State == want && len(s.Broker.Attempts(id)) == 1 && within(status.Spent, min(runtime.Seconds(), 60), 0.05), status)
	}
}

func TestMeasuringGivesAFirmQuoteThatResumeBuys(t *testing.T) {
	for _, estimate := range []time.Duration{0, 3 * time.Second, 30 * time.Second} {
		s, submission := eightCores(t), scattered(rand.New(rand.NewPCG(1, 1)), 96, 10*time.Second, 0.1)
		submission.Estimate, submission.Measure = units.Seconds(estimate), true
		id := s.submit(submission)
		sampled := s.rest(id)
		s.expect(sampled.Paused && sampled.Tasks.Done == planning.SampleSize(96) && sampled.Held == 0, sampled)

		// The pause outlasts the broker.
		s.Broker.Crash()
		s.Broker.Start()
		s.expect(s.after(time.Minute, id).Spent == sampled.Spent, s.Broker.Status(id))
		quote, err := s.Broker.Review(id)
		s.must(err)
		row := chosen(quote)
		if quote.Basis != api.BasisMeasured || quote.Tasks != 96-sampled.Tasks.Done || row.CostUpper > row.CostLower*3/2 {
			t.Errorf("%+v", quote)
		}
		s.must(s.Broker.Amend(id, api.Amendment{Budget: &row.Budget, Deadline: units.Deadline{After: row.Deadline}}))
		s.must(s.Broker.Resume(id, false))
		status := s.rest(id)
		s.expect(inTime(status) && len(s.Broker.Attempts(id)) == 96 && status.Spent >= row.CostLower && status.Spent <= row.CostUpper, status)
		if _, err := s.Broker.Review(id); err == nil {
			t.Error("an application that is done was quoted")
		}
	}
}

// A lease over SSH is paid for at once, so here it is shorter than the task's estimate.
func TestALoneTaskGetsItsChanceOverSSH(t *testing.T) {
	s, submission := overSSH(t), sweep(1, 40*time.Second, 0)
	submission.Estimate, submission.Budget = units.Seconds(2*time.Minute), new(3*units.Credit/2)
	status := s.run(submission)
	s.expect(status.State == api.Done && len(s.Broker.Leases()) == 1, status)
}
