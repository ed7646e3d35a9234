package world

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func spentAt(status api.Status, site string) units.Credits {
	if at := slices.IndexFunc(status.Sites, func(s api.SiteShare) bool { return s.Name == site }); at >= 0 {
		return status.Sites[at].Spent
	}
	return 0
}

func allotted(s sites.Site, allocation units.Credits) sites.Site {
	s.Allocation = &allocation
	return s
}

func TestNoFaultSchedulePassesASitesCap(t *testing.T) {
	t.Parallel()
	nearlyUsed := 0
	for seed := *firstSeed; seed < *firstSeed+*storms/2; seed++ {
		w, err := CappedStorm(seed)
		if err == nil {
			err = w.RunFor(stormLength)
		}
		for _, app := range w.Broker.store.applications {
			if slices.ContainsFunc(app.Sites, func(s api.SiteShare) bool { return len(app.SiteBudgets) > 0 && s.Spent > app.SiteBudgets[s.Name]*8/10 }) {
				nearlyUsed++
			}
		}
		if err == nil {
			err = w.RunStorm()
		}
		if err != nil {
			t.Errorf("%v\nreplay: go test ./testbed/internal/world -run SitesCap -storms 2 -seed %d", err, seed)
		}
	}
	if *storms >= 300 && nearlyUsed < 10 {
		t.Errorf("only %d applications came near a cap, so the schedules show little", nearlyUsed)
	}
}

func TestTheCheapSiteIsFilledToItsCapAndTheRestGoesElsewhere(t *testing.T) {
	s := newScenario(t, site("cheap", 4, 4, 1), site("dear", 4, 4, 5), site("unnamed", 4, 4, 0))
	// Of two core-hours, the cheap site's cap pays for one. The other costs 5.
	submission := s.rehearse(sweep(120, time.Minute, time.Hour), 16)
	submission.SiteBudgets = api.SiteBudgets{"cheap": units.Credit, "dear": 8 * units.Credit}
	id, quote, err := s.Broker.SubmitWithQuote(submission)
	s.must(err)
	status := s.rest(id)
	s.expect(inTime(status) && *status.Budget == 9*units.Credit && len(status.Sites) == 2 && s.unfinishedAttempts(id) == 0, status)
	s.expect(within(spentAt(status, "cheap"), 0.95, 0.053) && within(status.Spent, 6.2, 0.06), status)
	if plan := quote.Plans[0]; *quote.Chance < 0.9 || status.Spent < plan.CostLower || status.Spent > plan.CostUpper {
		t.Errorf("it cost %s, after the quote %+v", status.Spent, quote)
	}
}

func TestTasksLongerThanGuessedMoveOnWhenACapEnds(t *testing.T) {
	s, submission := newScenario(t, site("cheap", 8, 8, 1), site("dear", 8, 8, 2)), sweep(120, 3*time.Minute, 2*time.Hour)
	submission.Estimate, submission.SiteBudgets = units.Seconds(time.Minute), api.SiteBudgets{"cheap": 2 * units.Credit, "dear": 20 * units.Credit}
	id := s.submit(submission)
	status := s.rest(id)
	s.expect(inTime(status) && s.unfinishedAttempts(id) == 0 && spentAt(status, "cheap") > units.Credit*17/10, status)
}

func TestCapsThatAreTooSmallAreRefusedWithCapsThatWork(t *testing.T) {
	s := cheapAndDear(t)
	submission := s.rehearse(sweep(120, time.Minute, 2*time.Hour), 16)
	// The sum would pay for all the work at the cheap site.
	submission.SiteBudgets = api.SiteBudgets{"cheap": units.Credit / 2, "dear": 3 * units.Credit}
	quote := s.refusalOf(submission)
	if !strings.Contains(quote.Reason, "0.5 credits of the budget for cheap") || !strings.HasSuffix(quote.Reason, "--budget "+quote.NearestSiteBudgets.String()) {
		t.Fatal(quote.Reason)
	}
	submission.SiteBudgets = quote.NearestSiteBudgets
	status := s.run(submission)
	s.expect(inTime(status) && *status.Budget < 7*units.Credit, status)
}

func TestAnEarlierStageLeavesTheCapThatOnlyALaterOneCanUse(t *testing.T) {
	withGPU := site("gpus", 2, 4, 1)
	withGPU.Clusters[0].GPUsPerNode = 4
	s, submission := newScenario(t, withGPU, site("plain", 2, 4, 2)), sweep(60, time.Minute, 3*time.Hour)
	first, second := api.NamedStage{Name: "first", Stage: submission.Stage}, api.NamedStage{Name: "second", After: []string{"first"}, Stage: submission.Stage}
	second.Resources.GPUs = 1
	submission.Stage, submission.Stages = api.Stage{}, []api.NamedStage{first, second}
	submission.SiteBudgets = api.SiteBudgets{"gpus": units.Credit * 14 / 10, "plain": 5 * units.Credit}
	status := s.run(s.rehearse(submission, 16))
	s.expect(inTime(status), status)
}

func TestAnAmendmentChangesOnlyTheCapsThatItNames(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(120, time.Minute, 0)
	submission.Estimate, submission.SiteBudgets = units.Seconds(time.Second), api.SiteBudgets{"cheap": units.Credit / 2, "dear": units.Credit}
	id := s.submit(submission)
	status := s.rest(id)
	s.expect(status.State == api.OutOfBudget && strings.Contains(status.Reason, "of the budget for dear"), status)
	for want, change := range map[string]api.Amendment{
		`there is no site "chaep"`: {SiteBudgets: api.SiteBudgets{"chaep": units.Credit}},
		"already spent":            {SiteBudgets: api.SiteBudgets{"cheap": units.Credit / 10, "dear": 9 * units.Credit}},
		"which add up to 1.5":      {Budget: new(10 * units.Credit)},
	} {
		if err := s.Broker.Amend(id, change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", change, err)
		}
	}
	s.must(s.Broker.Amend(id, api.Amendment{SiteBudgets: api.SiteBudgets{"cheap": 3 * units.Credit}}))
	s.must(s.Broker.Resume(id, false))
	status = s.rest(id)
	s.expect(status.State == api.Done && *status.Budget == 4*units.Credit, status)
}

func TestAnAllocationGoesFirstToThoseWhoCameFirst(t *testing.T) {
	s := newScenario(t, allotted(site("cheap", 2, 4, 1), 3*units.Credit), site("dear", 4, 4, 5))
	first := s.rehearse(sweep(120, time.Minute, time.Hour), 16)
	second := sweep(120, time.Minute, time.Hour)
	second.Name, first.Budget = "second", new(3*units.Credit)
	ids := []core.ApplicationID{s.submit(first)}
	s.must(s.RunFor(time.Second))
	ids = append(ids, s.submit(second))
	status := s.rest(ids[0])
	s.expect(inTime(status) && spentAt(status, "dear") == 0, status)
	status = s.Broker.Status(ids[1])
	s.expect(inTime(status) && spentAt(status, "cheap") > units.Credit/2, status)
}

func TestASpentAllocationRefusesUntilItIsRaised(t *testing.T) {
	s := newScenario(t, allotted(site("only", 2, 4, 1), units.Credit))
	submission := s.rehearse(sweep(120, time.Minute, 0), 30)
	if quote := s.refusalOf(submission); !strings.Contains(quote.Reason, "of the allocation of only. Raise an allocation") {
		t.Error(quote.Reason)
	}
	s.Sites[0].Allocate(4 * units.Credit)
	s.must(s.RunFor(time.Minute))
	status := s.run(submission)
	s.expect(status.State == api.Done, status)
}

func TestARowNamesHigherCapsWhereTheyAreNeededToBuyIt(t *testing.T) {
	s, submission := cheapAndDear(t), sweep(60, 2*time.Minute, 0)
	submission.Estimate, submission.SiteBudgets = units.Seconds(time.Minute), api.SiteBudgets{"cheap": units.Credit, "dear": units.Credit}
	quote, err := s.Broker.Quote(submission)
	s.must(err)
	row := quote.Plans[0]
	if row.Chance < 0.9 || row.Budget != row.SiteBudgets.Total() || row.Budget <= 2*units.Credit {
		t.Fatalf("%+v", row)
	}
	submission.SiteBudgets, submission.Deadline.After = row.SiteBudgets, row.Deadline
	status := s.run(submission)
	s.expect(inTime(status), status)
}
