package world

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func site(name string, nodes, cores int, price units.Credits) sites.Site {
	cluster := sites.Cluster{Name: "main", Nodes: nodes, CoresPerNode: cores, Speed: 1, Price: price * units.Credit}
	return sites.Site{Name: name, Manager: sites.Builtin, Clusters: []sites.Cluster{cluster}}
}

// scenario is a world with no faults.
type scenario struct {
	*testing.T
	*World
}

func newScenario(t *testing.T, grid ...sites.Site) scenario {
	w, err := New(Options{Seed: 1, Grid: sites.Grid{Sites: grid}, StartDelay: 2 * time.Second})
	s := scenario{t, w}
	s.must(err)
	return s
}

func cheapAndDear(t *testing.T) scenario {
	return newScenario(t, site("cheap", 1, 4, 1), site("dear", 4, 4, 5))
}

func (s scenario) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// sweep is tasks that all take the same time, which is estimated right.
func sweep(tasks int, runtime, deadline time.Duration) Submission {
	s := Submission{Tasks: tasks, Program: func(_, _, _ int) (time.Duration, int) { return runtime, 0 }}
	s.Name, s.Estimate, s.Deadline.After = "sweep", units.Seconds(runtime), units.Seconds(deadline)
	return s
}

func (s scenario) run(submission Submission) api.Status {
	s.Helper()
	id, err := s.Broker.Submit(submission)
	s.must(err)
	return s.rest(id)
}

// rehearse runs some tasks of a submission's program with no limits, so that its times are known from past runs.
// It gives the submission without its estimates, which would override those.
func (s scenario) rehearse(submission Submission, tasks int) Submission {
	s.Helper()
	earlier := submission
	earlier.Name, earlier.SameAs, earlier.Tasks = "earlier "+submission.Name, submission.Name, tasks
	earlier.Budget, earlier.Deadline, earlier.NotBefore, earlier.Account = nil, units.Deadline{}, units.Deadline{}, ""
	status := s.run(earlier)
	s.expect(status.State == api.Done, status)
	submission.Estimate, submission.Stages = 0, slices.Clone(submission.Stages)
	for i := range submission.Stages {
		submission.Stages[i].Estimate = 0
	}
	return submission
}

// refusalOf submits an application that must be refused for its limits, and gives its quote.
func (s scenario) refusalOf(submission Submission) *api.Quote {
	s.Helper()
	bought := len(s.Broker.Leases())
	_, quote, err := s.Broker.SubmitWithQuote(submission)
	s.must(s.RunFor(time.Second))
	if refusal, refused := errors.AsType[*api.Error](err); !refused || refusal.Code != api.CodeInfeasible || len(s.Broker.Leases()) > bought {
		s.Fatalf("it was not refused: %v, %+v", err, quote)
	}
	return &quote
}

// unfinishedAttempts counts the attempts of an application that did not succeed.
func (s scenario) unfinishedAttempts(id core.ApplicationID) int {
	return len(slices.DeleteFunc(slices.Clone(s.Broker.Attempts(id)), func(a core.Attempt) bool { return a.Outcome == core.Succeeded }))
}

func (s scenario) rest(id core.ApplicationID) api.Status {
	s.Helper()
	s.must(s.RunToRest(72 * time.Hour))
	return s.Broker.Status(id)
}

// runUntil lets virtual time pass in steps until a condition holds. It fails the test after a virtual hour.
func (s scenario) runUntil(what string, step time.Duration, holds func() bool) {
	s.Helper()
	for deadline := s.Now().Add(time.Hour); !holds(); s.must(s.RunFor(step)) {
		if s.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s:\n%s", what, s.Broker.describe())
		}
	}
}

func (s scenario) expect(holds bool, status api.Status) {
	s.Helper()
	if !holds {
		s.Errorf("unexpected after %s: %+v\n%s", status.Ended.Sub(status.Submitted), status, describeLeases(s.Broker.Leases()))
	}
}

func inTime(status api.Status) bool { return status.State == api.Done && *status.DeadlineMet }

func within(got units.Credits, want, tolerance float64) bool {
	return math.Abs(got.Float()/want-1) <= tolerance
}

func TestLooseDeadlineBuysOnlyTheCheapSite(t *testing.T) {
	s := cheapAndDear(t)
	status := s.run(sweep(120, time.Minute, 2*time.Hour))
	s.expect(inTime(status) && len(status.Sites) == 1 && status.Sites[0].Name == "cheap" && within(status.Spent, 2, 0.02), status)
}

func TestTightDeadlineBuysWhatItNeedsOfTheDearSite(t *testing.T) {
	s := cheapAndDear(t)
	// The cheap site can run 56 tasks in time, so the least cost is 6.27.
	status := s.run(sweep(120, time.Minute, 15*time.Minute))
	s.expect(inTime(status) && len(status.Sites) == 2 && within(status.Spent, 6.27, 0.12), status)
}

func TestNearestLimitsOfARefusalAreKept(t *testing.T) {
	for _, budget := range []units.Credits{1, 3, 100} {
		for _, known := range []bool{false, true} {
			s, submission := cheapAndDear(t), sweep(120, time.Minute, 3*time.Minute)
			submission.Budget = new(budget * units.Credit)
			// An estimate refuses only if no sample may be taken.
			if known {
				submission = s.rehearse(submission, 20)
			} else {
				submission.SampleBudget = &api.SampleBudget{}
			}
			quote := s.refusalOf(submission)
			submission.Budget, submission.Deadline.After = quote.NearestBudget, quote.NearestDeadline
			status := s.run(submission)
			s.expect(inTime(status), status)
		}
	}
}

func TestEstimateTenTimesTooLow(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(120, time.Minute, 24*time.Hour)
	submission.Estimate, submission.Budget = submission.Estimate/10, new(units.Credit)
	status := s.run(submission)
	// The budget pays for 60 tasks, of which learning their length wastes a few.
	s.expect(status.State == api.OutOfBudget && status.Tasks.Done >= 50 && within(status.Spent, 1, 0.04), status)
	s.must(s.Broker.Amend(1, api.Amendment{Budget: new(3 * units.Credit)}))
	s.must(s.Broker.Resume(1, false))
	status = s.rest(1)
	s.expect(status.State == api.Done && within(status.Spent, 2, 0.1), status)
}

func TestPilotsThenAPlanMeetTheDeadline(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(120, time.Minute, 15*time.Minute)
	submission.Estimate, submission.Budget = 0, new(20*units.Credit)
	status := s.run(submission)
	s.expect(inTime(status) && status.Spent < 8*units.Credit, status)
}

func TestTimeInTheQueueIsFreeHoweverLateItIsReported(t *testing.T) {
	s := newScenario(t, site("busy", 1, 1, 60))
	busy := s.Sites[0]
	busy.QueueWait = time.Hour
	s.After(time.Hour+30*time.Second, func() { busy.CutOff = true })
	s.After(time.Hour+5*time.Minute, func() { busy.CutOff = false })
	status := s.run(sweep(1, time.Minute, 0))
	// A minute of running, and the worker's wait for more before it leaves.
	s.expect(status.State == api.Done && status.Spent >= units.Credit && status.Spent.Float() < 1.05+s.options.pace().WorkerPatience.Minutes(), status)
}

func TestQueueLongerThanALeasesPatienceIsWaitedOut(t *testing.T) {
	s := newScenario(t, site("busy", 1, 1, 1))
	s.Sites[0].QueueWait = 3 * time.Hour
	status := s.run(sweep(1, time.Minute, 0))
	s.expect(status.State == api.Done && len(s.Broker.Leases()) == 2, status)
}

func TestStuckQueueHoldsNothingHostage(t *testing.T) {
	s := cheapAndDear(t)
	s.Sites[0].QueueWait = 24 * time.Hour
	status := s.run(sweep(120, time.Minute, 30*time.Minute))
	s.expect(inTime(status), status)
}

func TestLeasesAtTheSitesLimitFollowEachOther(t *testing.T) {
	brief := site("brief", 1, 4, 1)
	brief.Limits.Walltime = units.Seconds(10 * time.Minute)
	s := newScenario(t, brief, site("dear", 4, 4, 5))
	status := s.run(sweep(120, time.Minute, 2*time.Hour))
	slots := 0
	for _, l := range s.Broker.Leases() {
		slots += l.Slots
	}
	// A slot runs nine tasks before the limit, so each of the four cores is bought four times.
	s.expect(inTime(status) && len(status.Sites) == 1 && within(status.Spent, 2, 0.03) && slots <= 16 && s.unfinishedAttempts(1) == 0, status)
}

func TestLostNodeRefundsTheAttemptsThatItDestroyed(t *testing.T) {
	s := newScenario(t, site("frail", 1, 1, 6))
	s.After(15*time.Minute, func() { s.Sites[0].KillJob(true) })
	status := s.run(sweep(2, 10*time.Minute, 0))
	s.expect(status.State == api.Done && within(s.Broker.Leases()[0].Refund, 0.5, 0.03) && within(status.Spent, 2, 0.02), status)
}

func TestQuotesHoldForUnevenTasks(t *testing.T) {
	const runs = 40
	late := 0
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, submission := cheapAndDear(t), sweep(50+random.IntN(100), 20*time.Second, 0)
		submission.Program = func(task, _, _ int) (time.Duration, int) {
			return 10*time.Second + time.Duration(rand.New(rand.NewPCG(seed, uint64(task))).Int64N(int64(20*time.Second))), 0
		}
		quote, err := s.Broker.Quote(submission)
		s.must(err)
		plan := oneOf(random, quote.Plans...)
		submission.Budget, submission.Deadline.After = &plan.CostUpper, plan.DurationUpper
		status := s.run(submission)
		s.expect(status.State == api.Done, status)
		if !inTime(status) {
			late++
		}
	}
	if late > runs/10 {
		t.Errorf("%d of %d applications missed the upper end of their quote", late, runs)
	}
}

func TestSilentLeaseIsWrittenOffAndItsLateResultKept(t *testing.T) {
	s := newScenario(t, site("far", 1, 1, 60))
	s.After(30*time.Second, func() { s.Sites[0].CutOff = true })
	id, err := s.Broker.Submit(sweep(1, time.Minute, 0))
	s.must(errors.Join(err, s.RunFor(3*time.Minute)))
	s.expect(s.Broker.Status(id).Held > 0, s.Broker.Status(id))
	s.must(s.RunFor(2 * time.Hour))
	writtenOff := s.Broker.Status(id)
	s.expect(writtenOff.Held == 0 && writtenOff.Spent < units.Credit/2, writtenOff)
	s.Sites[0].CutOff = false
	status := s.rest(id)
	s.expect(status.State == api.Done && status.Spent == writtenOff.Spent && len(s.Broker.Leases()) == 1, status)
}

func TestUnconfirmedEstimateDoesNotBurnATightBudget(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(20, 6*time.Minute, 0)
	submission.Estimate, submission.Budget = submission.Estimate/10, new(units.Credit*5/2)
	status := s.run(submission)
	s.expect(status.State == api.Done, status)
}

// turns numbers tasks from 1, in the order of their first starts.
func turns() func(task int) int {
	known := map[int]int{}
	return func(task int) int {
		known[task] = cmp.Or(known[task], len(known)+1)
		return known[task]
	}
}

// lateLongTasks has tasks of a second, and then eight of five minutes that nothing foretells.
func lateLongTasks(deadline time.Duration) Submission {
	submission, turnOf := sweep(40, 0, deadline), turns()
	submission.Program = func(task, _, _ int) (time.Duration, int) {
		if turnOf(task) > 32 {
			return 5 * time.Minute, 0
		}
		return time.Second, 0
	}
	return submission
}

// The long tasks cost 0.67 on the cheap site. Run for the earliest end they start on the dear one, where they cost 3.33.
func TestTasksThatOverrunGoOnWhileMoneyRemains(t *testing.T) {
	for _, test := range []struct {
		optimize api.Objective
		budget   units.Credits
		want     api.State
	}{
		{api.OptimizeCost, units.Credit * 7 / 10, api.Done},
		{api.OptimizeTime, units.Credit * 35 / 10, api.Done},
		{api.OptimizeTime, units.Credit * 11 / 10, api.OutOfBudget},
	} {
		s, submission := cheapAndDear(t), lateLongTasks(0)
		submission.Optimize, submission.Budget = test.optimize, &test.budget
		status := s.run(submission)
		s.expect(status.State == test.want, status)
		if test.want == api.Done {
			s.expect(s.unfinishedAttempts(1) == 0, status)
		} else {
			s.expect(within(status.Spent, test.budget.Float(), 0.03) && s.unfinishedAttempts(1) <= 8, status)
		}
	}
}

func TestTasksThatOverrunBringTheRestForward(t *testing.T) {
	s := cheapAndDear(t)
	status := s.run(lateLongTasks(9 * time.Minute))
	s.expect(inTime(status), status)
}

func TestResumeGoesPastBadFirstTasks(t *testing.T) {
	s, submission := newScenario(t, site("small", 1, 1, 1)), sweep(50, time.Second, 0)
	turnOf := turns()
	submission.Program = func(task, _, _ int) (time.Duration, int) { return time.Second, max(9-turnOf(task), 0) }
	status := s.run(submission)
	s.expect(status.State == api.Failed && status.Tasks.Done == 0, status)
	s.must(s.Broker.Resume(1, false))
	status = s.rest(1)
	s.expect(status.Tasks.Done == 42 && status.Tasks.Failed == 8, status)
}
