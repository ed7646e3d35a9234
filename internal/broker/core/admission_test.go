package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestMeasuringRunsASampleAndGivesAFirmQuote(t *testing.T) {
	h := newHarness(t, newSite("a", 4, 1))
	h.tasksTake(20 * time.Second)
	id := h.submit(api.Application{Stage: tasks(60)}, func(s *Submission) { s.Measure = true })
	h.until(id, paused)
	h.wantAttempts(Succeeded, planning.SampleSize(60))
	h.wantAttempts(Lost, 0)
	snapshot, err := h.Review(h.now, id)
	h.must(err)
	quote, err := planning.Quote(snapshot)
	h.must(err)
	h.wantCredits("the firm quote", quote.Plans[0].Cost, 19, 23)
	h.resume(Resumption{ID: id})
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 20, 23)
}

func TestAnEstimateThatIsTooHighIsClearedByItsSample(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	h.tasksTake(20 * time.Second)
	id := h.submit(api.Application{Stage: tasks(60), Budget: budget(35), Deadline: within(time.Hour)})
	if h.statusOf(id).Admission != api.OnTrial {
		t.Error("it is not on trial")
	}
	if status := h.finish(id, api.Done); status.Admission != api.Admitted {
		t.Errorf("it ends as %s", status.Admission)
	}
}

func TestASampleThatConfirmsTheEstimateRefusesCheaply(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	id := h.submit(api.Application{Stage: tasks(100), Budget: budget(50), Deadline: within(time.Hour)})
	status := h.until(id, paused)
	h.wantText(status.Reason, "refused after its first tasks were measured")
	h.wantCredits("the sample", status.Spent, 1, 5)
	h.resume(Resumption{ID: id})
	if status := h.finish(id, api.OutOfBudget); status.Admission != api.Unpromised {
		t.Errorf("once resumed it is %s", status.Admission)
	}
}

func TestAnEstimateThatFittedIsWarnedAndNotStopped(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(2 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(30), Budget: budget(40), Deadline: within(2 * time.Hour)})
	status := h.until(id, func(s api.Status) bool { return s.Tasks.Done >= 4 && s.Warning != nil && s.Warning.Budget != nil })
	h.must(h.Amend(h.now, id, api.Amendment{Budget: status.Warning.Budget}))
	h.finish(id, api.Done)
}

func TestPastApplicationsCorrectTheNextEstimate(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(20 * time.Second)
	app := api.Application{Stage: tasks(6), Budget: budget(20)}
	first := h.finish(h.submit(app), api.Done)
	for range 8 {
		h.finish(h.submit(app), api.Done)
	}
	h.wantCredits("the first quote", first.Quoted.Cost, 1.5, 7)
	h.wantCredits("the tenth quote", h.statusOf(h.submit(app)).Quoted.Cost, 1.9, 3)
}

func TestAnAccountsOwnExperienceCountsOnceItHasEnough(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("ada", 100)
	h.openAccount("bob", 100)
	for account, length := range map[market.Account]time.Duration{"ada": 20 * time.Second, "bob": 3 * time.Minute} {
		h.tasksTake(length)
		for range 6 {
			h.finish(h.submit(api.Application{Stage: tasks(2)}, as(account)), api.Done)
		}
	}
	h.wantCredits("ada's quote", h.statusOf(h.submit(api.Application{Stage: tasks(1)}, as("ada"))).Quoted.Cost, 0.3, 0.6)
	h.wantCredits("bob's quote", h.statusOf(h.submit(api.Application{Stage: tasks(1)}, as("bob"))).Quoted.Cost, 1.8, 3.1)
}

func TestOthersGiveWayToAPromiseAndLoseNoWork(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	hog := h.submit(api.Application{Stage: tasks(100)})
	h.until(hog, func(s api.Status) bool { return s.Tasks.Done >= 16 })
	promised := h.submit(api.Application{Stage: tasks(8), Deadline: within(3 * time.Hour)})
	h.applications[1].Admission = api.Admitted
	h.must(h.Amend(h.now, promised, api.Amendment{Deadline: within(10 * time.Minute)}))
	if status := h.finish(promised, api.Done); !*status.DeadlineMet {
		t.Errorf("it took %v", status.Ended.Sub(status.Submitted))
	}
	h.finish(hog, api.Done)
	h.wantAttempts(Lost, 0)
}

func TestAnAccountPaysAndGoesOnAfterAGrant(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("ada", 10)
	h.tasksTake(2 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(8)}, as("ada"))
	if status := h.finish(id, api.OutOfBudget); !status.NeedsGrant {
		t.Errorf("it does not ask for a grant: %s", status.Reason)
	}
	h.must(h.Grant("ada", 20*units.Credit))
	h.resume(Resumption{ID: id})
	spent := h.finish(id, api.Done).Spent
	if account, _ := h.Account("ada"); account.Balance != 30*units.Credit-spent || account.Held != 0 {
		t.Errorf("after spending %s of 30: %+v", spent, account)
	}
}

func TestAnApplicationWaitsForItsAccountsAllowance(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.must(h.OpenAccount("ada"))
	h.must(h.SetAllowance(h.now, "ada", api.Allowance{Level: 10 * units.Credit, Every: units.Seconds(20 * time.Minute)}))
	h.tasksTake(2 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(8)}, as("ada"))
	h.wait(19 * time.Minute)
	h.wantText(h.statusOf(id).Reason, "waits for the account's allowance")
	h.finish(id, api.Done)
}

func TestBadRequestsAboutAccountsAreRefused(t *testing.T) {
	h := newHarness(t)
	h.openAccount("ada", 1)
	h.wantRefusal(h.OpenAccount("ada"), api.CodeConflict)
	h.wantRefusal(h.OpenAccount("../ada"), api.CodeInvalid)
	h.wantRefusal(h.Grant("bob", units.Credit), api.CodeNotFound)
	h.wantRefusal(h.Grant(market.Escrow, units.Credit), api.CodeNotFound)
	h.wantRefusal(h.Grant("ada", -units.Credit), api.CodeInvalid)
	h.wantRefusal(h.Grant("ada", units.MaxCredits), api.CodeInvalid)
	h.wantRefusal(h.SetAllowance(h.now, "ada", api.Allowance{Level: -1}), api.CodeInvalid)
	if accounts := h.Accounts(); len(accounts) != 1 || accounts[0].Balance != units.Credit {
		t.Errorf("the accounts are %+v", accounts)
	}
}

func TestASiteSellsOnlyToTheAccountsThatItAllows(t *testing.T) {
	private := newSite("private", 4, 1)
	private.catalogue.Allow = []string{"bob"}
	h := newHarness(t, private, newSite("open", 1, 2))
	h.openAccount("ada", 100)
	if used := h.finish(h.submit(api.Application{Stage: tasks(8)}, as("ada")), api.Done).Sites; len(used) != 1 || used[0].Name != "open" {
		t.Errorf("it used %+v", used)
	}
}

func TestMeasuringGivesNoWarningOnAGuess(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	h.tasksTake(10 * time.Second)
	id := h.submit(api.Application{Stage: tasks(60), Budget: budget(22)}, func(s *Submission) { s.Measure = true })
	h.until(id, func(status api.Status) bool {
		if status.Warning != nil && status.Tasks.Done == 0 {
			t.Fatal(status.Warning.Message)
		}
		return paused(status)
	})
}
