package core

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func (h *harness) wantAdvice(status api.Status, actions ...api.Action) api.Advice {
	h.t.Helper()
	if !slices.EqualFunc(status.Advice, actions, func(a api.Advice, action api.Action) bool { return a.Action == action }) {
		h.t.Fatalf("the advice is %+v, and not %v", status.Advice, actions)
	}
	return status.Advice[0]
}

func TestTheAdvisedBudgetPaysForTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		app  api.Application
		most float64
	}{
		"a total":                    {api.Application{Budget: budget(15)}, 70},
		"a deadline that has passed": {api.Application{Budget: budget(15), Deadline: within(10 * time.Minute)}, 90},
		"caps by site":               {api.Application{SiteBudgets: api.SiteBudgets{"a": 14 * units.Credit, "b": 4 * units.Credit}}, 80},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, newSite("a", 1, 1), newSite("b", 1, 2))
			h.tasksTake(3 * time.Minute)
			c.app.Stage = tasks(12)
			id := h.submit(c.app)
			h.finish(id, api.OutOfBudget)
			h.wait(time.Hour)
			h.restart()
			advice := h.wantAdvice(h.statusOf(id), api.ActionResume)
			h.resume(Resumption{ID: id, Amendment: advice.Amendment})
			done := h.finish(id, api.Done)
			h.wantCredits("the advised budget", *done.Budget, 36, c.most)
			if len(done.Advice) > 0 {
				t.Errorf("once done, the advice is %+v", done.Advice)
			}
		})
	}
}

func TestALateApplicationFinishesOnABudgetThatIsEnough(t *testing.T) {
	// The work costs 120 credits at the cheap site.
	var took []time.Duration
	for _, credits := range []units.Credits{126, 132, 143, 200} {
		h := newHarness(t, newSite("a", 1, 1), newSite("b", 1, 2))
		h.tasksTake(3 * time.Minute)
		id := h.submit(api.Application{Stage: tasks(40), Budget: budget(50), Deadline: within(30 * time.Minute)})
		h.finish(id, api.OutOfBudget)
		h.wait(30 * time.Minute)
		resumed := h.now
		h.resume(Resumption{ID: id, Amendment: api.Amendment{Budget: budget(credits)}})
		took = append(took, h.finish(id, api.Done).Ended.Sub(resumed))
	}
	if took[3] > took[0]*2/3 {
		t.Errorf("money to spare bought no speed: %v", took)
	}
}

func TestAdviceStaysUntilTheBudgetIsRaisedFarEnough(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(3 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(12), Budget: budget(15)})
	advised := h.finish(id, api.OutOfBudget).Advice[0].Budget
	for _, step := range []struct{ budget, want *units.Credits }{{budget(16), advised}, {advised, nil}} {
		h.must(h.Amend(h.now, id, api.Amendment{Budget: step.budget}))
		if got := h.wantAdvice(h.statusOf(id), api.ActionResume); got.Budget != step.want {
			t.Errorf("with a budget of %s the advice is %v", step.budget, got.Flags())
		}
	}
}

func TestTheAdvisedGrantPaysForTheRest(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("ada", 10)
	h.tasksTake(2 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(8)}, as("ada"))
	advice := h.wantAdvice(h.finish(id, api.OutOfBudget), api.ActionGrant, api.ActionResume)
	h.must(h.Grant("ada", advice.Credits))
	h.wantAdvice(h.statusOf(id), api.ActionResume)
	h.resume(Resumption{ID: id})
	h.finish(id, api.Done)
}

func TestAdviceAfterARefusalDoesNotExpire(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	id := h.submit(api.Application{Stage: tasks(100), Budget: budget(500), Deadline: within(10 * time.Minute)})
	h.until(id, paused)
	h.wait(24 * time.Hour)
	h.resume(Resumption{ID: id, Amendment: h.wantAdvice(h.statusOf(id), api.ActionResume, api.ActionResume).Amendment})
	if status := h.finish(id, api.Done); !*status.DeadlineMet {
		t.Errorf("it ended %v late", status.Ended.Sub(status.Deadline))
	}
}

func TestAWarningsAdviceSavesTheDeadline(t *testing.T) {
	for name, limit := range map[string]*units.Credits{"more time": budget(500), "more time and money": budget(40)} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, newSite("a", 1, 1))
			h.tasksTake(3 * time.Minute)
			id := h.submit(api.Application{Stage: tasks(30), Budget: limit, Deadline: within(18 * time.Minute)})
			status := h.until(id, func(s api.Status) bool { return s.Tasks.Done >= 8 && s.Warning != nil })
			if f := status.Forecast; strings.Contains(status.Warning.Problem, "--") || f.Cost != *status.ExpectedCost || f.CostUpper < f.Cost || f.EndUpper.Before(status.ExpectedEnd) {
				t.Errorf("the warning is %q, and the forecast %+v", status.Warning.Problem, f)
			}
			h.wait(time.Minute)
			h.must(h.Amend(h.now, id, h.wantAdvice(status, api.ActionAmend).Amendment))
			if status := h.finish(id, api.Done); !*status.DeadlineMet {
				t.Errorf("it ended %v late", status.Ended.Sub(status.Deadline))
			}
		})
	}
}

func TestARetryIsAdvisedTheWalltimeThatItsTasksOutgrew(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	stage, outcome := tasks(2), wire.EventTimedOut
	stage.Walltime = units.Seconds(time.Minute)
	h.script = func(string, wire.Task) (time.Duration, wire.EventKind) { return time.Minute, outcome }
	id := h.submit(api.Application{Stage: stage})
	if advice := h.wantAdvice(h.finish(id, api.Failed), api.ActionRetry); advice.Walltime != 2*stage.Walltime || advice.Memory != 0 {
		t.Errorf("got %v", advice.Flags())
	}
	outcome = wire.EventFailed
	h.resume(Resumption{ID: id, Retry: true})
	if advice := h.wantAdvice(h.finish(id, api.Failed), api.ActionRetry); advice.Flags() != nil {
		t.Errorf("after failures of another kind, got %v", advice.Flags())
	}
}

func TestNoLimitIsAdvisedThatCouldLowerAnotherStages(t *testing.T) {
	starved, other := Stage{Failed: 1, Outgrown: TaskLimits{Memory: units.GiB}}, Stage{Failed: 1}
	if got := (&Application{Stages: []Stage{starved, {}}}).limitsToRetry(); got != starved.Outgrown {
		t.Errorf("alone: %+v", got)
	}
	if got := (&Application{Stages: []Stage{starved, other}}).limitsToRetry(); got != (TaskLimits{}) {
		t.Errorf("beside another failure: %+v", got)
	}
}

func TestAFullStoreIsAdvisedToClean(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("ada", 100)
	id := h.submit(api.Application{Stage: tasks(8)}, as("ada"))
	h.SetStorageFull("ada", "full")
	h.wantAdvice(h.statusOf(id), api.ActionClean)
}

func TestTheSpendingCurveEndsAtTheBill(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	id := h.submit(api.Application{Stage: tasks(8)})
	spent := h.finish(id, api.Done).Spent
	h.restart()
	why, _ := h.Explain(h.now, id)
	if curve := why.Spending; len(curve) < 2 || curve[0].Used != 0 || curve[len(curve)-1].Used != spent {
		t.Errorf("after spending %s: %v", spent, curve)
	}
}

func TestALongSpendingCurveKeepsItsBends(t *testing.T) {
	var curve []api.SpendPoint
	for i := range 1000 {
		curve = withPoint(curve, api.SpendPoint{After: units.Seconds(i), Used: units.Credits(min(i, 300))})
	}
	if len(curve) != mostSpendPoints || !slices.Contains(curve, api.SpendPoint{After: 300, Used: 300}) {
		t.Errorf("got %v", curve)
	}
}
