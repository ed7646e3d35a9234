package world

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
	"github.com/gridbroker/gridbroker/units"
)

// staged makes like stages of a sweep. Each is given as its name, and those that it comes after.
func staged(s Submission, graph ...string) Submission {
	for _, line := range graph {
		names := strings.Fields(line)
		s.Stages = append(s.Stages, api.NamedStage{Name: names[0], After: names[1:], Stage: s.Stage})
	}
	s.Stage = api.Stage{}
	return s
}

func diamond(s Submission) Submission {
	return staged(s, "join left right", "left split", "right split", "split")
}

func TestChainBuysOnlyForTheStageThatCanStart(t *testing.T) {
	s, chain := cheapAndDear(t), []string{"0"}
	for i := 1; i < 10; i++ {
		chain = append(chain, fmt.Sprint(i, i-1))
	}
	status := s.run(staged(sweep(8, time.Minute, time.Hour), chain...))
	s.expect(inTime(status) && len(status.Sites) == 1 && within(status.Spent, 80.0/60, 0.05), status)
	var ended [10]time.Time
	for _, l := range s.Broker.Leases() {
		// The worker stays a moment past its last task.
		ended[l.Stage] = l.Started.Add(l.Elapsed - 3*time.Second)
		s.expect(l.Stage == 0 || l.Bought.After(ended[l.Stage-1]), status)
	}
}

func TestLimitsCoverTheWholeGraph(t *testing.T) {
	s, submission := cheapAndDear(t), diamond(sweep(20, time.Minute, 12*time.Minute))
	status := s.run(submission)
	s.expect(inTime(status) && len(status.Sites) == 2 && status.Spent < 5*units.Credit, status)

	s, submission = cheapAndDear(t), diamond(sweep(20, time.Minute, 0))
	submission.Budget = new(3 * units.Credit)
	status = s.run(submission)
	s.expect(status.State == api.Done && status.Ended.Sub(status.Submitted) < 19*time.Minute, status)

	// The stages' times are known by now, and this budget pays for three of the four.
	poor := sweep(20, time.Minute, 0)
	poor.Name, poor.SameAs, poor.Estimate, poor.Budget = "too poor", submission.Name, 0, new(units.Credit)
	s.refusalOf(diamond(poor))
}

func TestStagesOfWhichNothingIsKnownAreMeasuredInTurn(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(20, time.Minute, 25*time.Minute)
	submission.Estimate, submission.Budget = 0, new(10*units.Credit)
	status := s.run(diamond(submission))
	s.expect(inTime(status), status)
}

func TestFailureHoldsBackWhatComesAfter(t *testing.T) {
	submission := sweep(3, time.Second, 0)
	mended := false
	submission.Program = func(task, _, _ int) (time.Duration, int) {
		if task == 2 && !mended {
			return time.Second, 1
		}
		return time.Second, 0
	}
	s, submission := cheapAndDear(t), staged(submission, "map", "strict map", "lenient map")
	submission.Stages[2].AllowFailed = true
	status := s.run(submission)
	s.expect(status.State == api.Failed && status.Stages[1].Tasks.Done == 0 && status.Stages[2].Tasks.Done == 2 && strings.Contains(status.Reason, "strict"), status)
	mended = true
	s.must(s.Broker.Resume(1, true))
	status = s.rest(1)
	s.expect(status.State == api.Done && len(s.Broker.Attempts(1)) == 13, status)
}

func TestNothingIsBoughtBeforeNotBefore(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(120, time.Minute, 75*time.Minute)
	submission.NotBefore.After = units.Seconds(time.Hour)
	quote, err := s.Broker.Quote(submission)
	s.must(err)
	status := s.run(submission)
	waited := s.Broker.Leases()[0].Bought.Sub(status.Submitted)
	s.expect(inTime(status) && len(status.Sites) == 2 && waited >= time.Hour && waited < time.Hour+time.Second && quote.Plans[0].Duration.Duration() > time.Hour, status)
}

func TestSlowLinkCountsAgainstASite(t *testing.T) {
	far := site("far", 4, 4, 1)
	far.Bandwidth = units.Bandwidth(units.MiB)
	s, submission := newScenario(t, far, site("near", 4, 4, 2)), sweep(16, time.Minute, 10*time.Minute)
	submission.Inputs = []api.Input{{Path: "genome", Size: units.GiB, Checksum: "a"}}
	status := s.run(submission)
	s.expect(inTime(status) && len(status.Sites) == 1 && status.Sites[0].Name == "near", status)
}

func TestMoldableTaskTakesTheRanksThatItsDeadlineNeeds(t *testing.T) {
	for deadline, want := range map[time.Duration]int{18 * time.Minute: 2, 200 * time.Second: 8, 130 * time.Second: 16} {
		s, submission := newScenario(t, site("wide", 4, 4, 1)), sweep(1, 6*time.Minute, deadline)
		submission.Spread = api.Spread{Ranks: 2, MaxRanks: 64, Speedup: api.Speedup{Serial: 0.1}}
		submission.Program = func(_, _, ranks int) (time.Duration, int) {
			return time.Duration(float64(6*time.Minute) * stages.Amdahl(0.1, 2) / stages.Amdahl(0.1, ranks)), 0
		}
		// On a guess it allows for a task that is much longer.
		guess, err := s.Broker.Quote(submission)
		s.must(err)
		if ranks := chosen(guess).Ranks; ranks < min(2*want, 16) {
			t.Errorf("a guess takes %d ranks for %s", ranks, deadline)
		}
		earlier := submission
		earlier.Spread.MaxRanks = 2
		s.rehearse(earlier, 8)
		submission.Estimate = 0
		bought := len(s.Broker.Leases())
		status := s.run(submission)
		leases := s.Broker.Leases()[bought:]
		s.expect(inTime(status) && len(leases) == 1 && leases[0].Shape.Ranks == want, status)
	}
}

func TestEveryPlanOfAQuoteCanBeBought(t *testing.T) {
	for _, submission := range []Submission{sweep(120, time.Minute, 0), diamond(sweep(20, 3*time.Minute, 0))} {
		quote, err := cheapAndDear(t).Broker.Quote(submission)
		if err != nil || len(quote.Plans) < 4 {
			t.Fatalf("%v: %+v", err, quote)
		}
		for _, plan := range quote.Plans {
			s := cheapAndDear(t)
			submission.Budget, submission.Deadline.After = &plan.Budget, plan.Deadline
			status := s.run(submission)
			// With only 4% to spare, a graph that is planned anew on the way may end a hair late.
			grace := time.Duration(len(submission.Stages)) * 5 * time.Second
			s.expect(status.State == api.Done && !status.Ended.After(status.Deadline.Add(grace)), status)
		}
	}
}

func TestEveryAlgorithmRunsAnApplication(t *testing.T) {
	for _, algorithm := range []ga.Algorithm{ga.MET, ga.MCT, ga.MECT, ga.OLB, ga.MinMin, ga.MaxMin, ga.Sufferage, ga.DBC, ga.MemoryQoS, ga.HEFT} {
		for _, submission := range []Submission{sweep(30, 10*time.Second, 0), diamond(sweep(5, 10*time.Second, 0))} {
			s := cheapAndDear(t)
			submission.Algorithm = algorithm
			status := s.run(submission)
			s.expect(status.State == api.Done, status)
		}
	}
}

func TestKnownStagesAloneCanRefuseAnApplication(t *testing.T) {
	s, submission := cheapAndDear(t), staged(sweep(120, time.Minute, 0), "known", "unknown known")
	submission.Stages[1].Estimate, submission.Budget = 0, new(units.Credit)
	if quote, err := s.Broker.Quote(submission); err != nil || !quote.SampleFirst {
		t.Errorf("on an estimate: %v, %+v", err, quote)
	}
	first := submission
	first.Stages = first.Stages[:1]
	submission.Stages[0] = s.rehearse(first, 20).Stages[0]
	if quote := s.refusalOf(submission); *quote.NearestBudget < 2*units.Credit {
		t.Errorf("on past runs: %+v", quote)
	}
}

// Tasks of three cores leave one of each node idle, which an outline does not know.
func TestQuoteOfAnAwkwardGraphAgreesWithItself(t *testing.T) {
	s, submission := cheapAndDear(t), staged(sweep(5, 10*time.Minute, 0), "a", "b", "c", "join a b c")
	for i := range 3 {
		submission.Stages[i].Resources.Cores = i + 1
	}
	quote, err := s.Broker.Quote(submission)
	s.must(err)
	if cheapest, fastest := quote.Plans[0], quote.Plans[len(quote.Plans)-1]; !within(cheapest.Cost, 35.0/6, 0.01) || !fastest.Chosen {
		t.Errorf("%+v", quote.Plans)
	}
	for _, plan := range quote.Plans {
		submission.Budget, submission.Deadline.After = &plan.Budget, plan.Deadline
		if again, err := s.Broker.Quote(submission); err != nil || !again.Feasible {
			t.Errorf("%+v cannot be bought: %v %s", plan, err, again.Reason)
		}
	}
}
