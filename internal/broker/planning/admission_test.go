package planning

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestWhoIsAdmitted(t *testing.T) {
	guess, measured := application(guessedTasks(100, time.Hour), plainSite(4)), application(measuredTasks(100, time.Hour, 0.2), plainSite(4))
	lone, noSample := application(guessedTasks(1, time.Hour), plainSite(1)), guess.withBudget(40)
	noSample.SampleMoney = 0
	for name, c := range map[string]struct {
		snapshot    Snapshot
		admission   api.Admission // It is empty for a refusal.
		sampleFirst bool
	}{
		"measured, with room":                   {measured.withBudget(200), api.Admitted, false},
		"measured, with half the money":         {measured.withBudget(50), "", false},
		"a guess that fits earns no promise":    {guess.withBudget(120), api.OnTrial, false},
		"a guess that misses is sampled":        {guess.withBudget(40), api.OnTrial, true},
		"unless no sample is allowed":           {noSample, "", false},
		"a guess that misses a hundredfold":     {guess.withBudget(1), "", false},
		"a lone task with a fair chance":        {lone.withBudget(0.7), api.OnTrial, false},
		"a lone task with none":                 {lone.withBudget(0.02), "", false},
		"unknown tasks":                         {application(unknownTasks(100), plainSite(4)).withBudget(1), api.OnTrial, false},
		"unknown tasks after ones that overrun": {measured.withStage(unknownTasks(1).following("last", 0)).withBudget(50), "", false},
	} {
		quote, err := Admit(c.snapshot.withDeadline(48 * time.Hour).promised())
		if err != nil || quote.Feasible != (c.admission != "") || quote.Admission != c.admission || quote.SampleFirst != c.sampleFirst {
			t.Errorf("%s: feasible %v, admission %q, sample first %v, error %v", name, quote.Feasible, quote.Admission, quote.SampleFirst, err)
		}
	}
}

func TestARefusalNamesLimitsThatWork(t *testing.T) {
	s := application(measuredTasks(200, time.Hour, 0.2), cheapAndDear()...)
	for reason, refused := range map[string]Snapshot{
		"cannot meet the deadline": s.withBudget(260).withDeadline(6 * time.Hour),
		"whatever the deadline":    s.withBudget(100),
		"whatever the budget":      s.withDeadline(30 * time.Minute),
		"and none ends by":         s.withBudget(100).withDeadline(30 * time.Minute),
	} {
		quote := quoteOf(t, refused)
		if quote.Feasible {
			t.Fatalf("%s: it is not refused", reason)
		}
		wantText(t, quote.Reason, reason)
		advised := s.withBudget(quote.NearestBudget.Float()).withDeadline(quote.NearestDeadline.Duration())
		wantBetween(t, "the chance after "+quote.Reason, *quoteOf(t, advised).Chance, 0.8, 1)
		if len(quote.Advice) == 0 || strings.Contains(quote.Problem, "--") {
			t.Errorf("%s: the problem is %q, and the advice %v", reason, quote.Problem, quote.Advice)
		}
		for _, advice := range quote.Advice {
			if after := quoteOf(t, refused.taking(advice)); !after.Feasible {
				t.Errorf("%s: with %v alone it is refused: %s", reason, advice.Flags(), after.Reason)
			}
		}
	}
}

func (s Snapshot) taking(advice api.Advice) Snapshot {
	if advice.Budget != nil {
		s = s.withBudget(advice.Budget.Float())
	}
	if advice.Deadline.After != 0 {
		s = s.withDeadline(advice.Deadline.After.Duration())
	}
	return s
}

func TestAnAdvisedDeadlineStillWorksAMinuteLater(t *testing.T) {
	s := application(measuredTasks(200, 10*time.Second, 0.05), plainSite(4))
	s.SampleMoney = 0
	advice := quoteOf(t, s.withDeadline(5*time.Second)).Advice[0]
	if later := quoteOf(t, s.withDeadline(advice.Deadline.After.Duration()-time.Minute)); !later.Feasible || *later.Chance < 0.9 {
		t.Errorf("a minute after the advice %v: %s", advice.Flags(), later.Reason)
	}
}

func TestAnEmptyAccountIsToldToGetAGrant(t *testing.T) {
	s := application(measuredTasks(200, time.Hour, 0.2), plainSite(4)).withBudget(50)
	s.Budget, s.ByBalance = 0, true
	reason := quoteOf(t, s).Reason
	wantText(t, reason, "needs a grant")
	if strings.Contains(reason, "--budget") {
		t.Errorf("it advises a budget, which would not help: %s", reason)
	}
}

func TestAQuoteHasNoSlowerRowOfTheSameCost(t *testing.T) {
	s := application(guessedTasks(16, 20*time.Minute), idleSite("a", 1, 1, 1), idleSite("b", 1, 1, 1))
	s.Optimize = api.OptimizeTime
	if rows := quoteOf(t, s).Plans; len(rows) != 1 || !rows[0].Chosen {
		t.Errorf("%+v", rows)
	}
}

func TestASlowerRowStaysIfItIsChosenOrAloneWithinTheLimits(t *testing.T) {
	front := []api.Plan{{Cost: 500}, {Cost: 996}, {Cost: 997}, {Cost: 998, WithinLimits: true}, {Cost: 999}, {Cost: 1000}}
	kept, at := worthTheWait(front, 2)
	var costs []units.Credits
	for _, row := range kept {
		costs = append(costs, row.Cost)
	}
	if !slices.Equal(costs, []units.Credits{500, 997, 998, 1000}) || at != 1 {
		t.Errorf("kept %d, with the chosen one at %d", costs, at)
	}
}

func TestAQuoteSaysThatAnEstimateHidesPastRuns(t *testing.T) {
	stage := guessedTasks(16, 20*time.Minute)
	stage.Evidence.Past = measuredTasks(16, 2*time.Second, 0.05).Evidence.Own
	wantText(t, quoteOf(t, application(stage, plainSite(2))).Note, "leave the estimate out")
}

func TestTheChanceGrowsWithTheBudget(t *testing.T) {
	s := application(guessedTasks(100, time.Hour), plainSite(4)).withDeadline(200 * time.Hour)
	for _, c := range []struct{ budget, least, most float64 }{{33, 0.03, 0.25}, {102, 0.4, 0.6}, {300, 0.75, 0.96}, {1e5, 0.97, 0.995}} {
		wantBetween(t, "the chance", *quoteOf(t, s.withBudget(c.budget)).Chance, c.least, c.most)
	}
}

func TestTheChanceCountsOnTurningToDearerCores(t *testing.T) {
	s := application(guessedTasks(1000, time.Minute), cheapAndDear()...).withDeadline(4 * time.Hour)
	alone := application(guessedTasks(1000, time.Minute), cheapAndDear()[0]).withDeadline(4 * time.Hour)
	wantBetween(t, "the chance on the cheap cores alone", *quoteOf(t, alone).Chance, 0.6, 0.88)
	wantBetween(t, "the chance with dear ones in reserve", *quoteOf(t, s).Chance, 0.95, 1)
}

func TestAWarningNamesWhatRestoresTheChance(t *testing.T) {
	s := application(measuredTasks(200, time.Hour, 0.2), cheapAndDear()...).withBudget(260).withDeadline(6 * time.Hour)
	remedy := proposalOf(t, s).Outlook.Remedy
	if remedy == nil {
		t.Fatal("there is no warning")
	}
	wantBetween(t, "the chance with more money", proposalOf(t, s.withBudget(260+remedy.Money.Float())).Outlook.Chance, 0.85, 1)
	wantBetween(t, "the chance with more time", proposalOf(t, s.withDeadline(6*time.Hour+remedy.Time)).Outlook.Chance, 0.85, 1)
}

func TestEachRowHoldsWithItsOwnFlags(t *testing.T) {
	s := application(measuredTasks(200, time.Hour, 0.3), cheapAndDear()...)
	rows := quoteOf(t, s).Plans
	wantBetween(t, "the number of rows", float64(len(rows)), 4, mostRows+1)
	for _, row := range rows {
		again := quoteOf(t, s.withBudget(row.Budget.Float()).withDeadline(row.Deadline.Duration()))
		wantBetween(t, "the chance of the row for "+row.Cost.String(), row.Chance, 0.9, 1)
		wantBetween(t, "its chance when quoted again", *again.Chance, 0.88, 1)
	}
}

func TestTasksThatFitNowhereAreRefusedWithTheCause(t *testing.T) {
	site := plainSite(2).changed(func(c *Cluster) { c.MaxPaid, c.NodeSize.Memory = 2*time.Hour, 1<<30 })
	for cause, change := range map[string]func(*StageSnapshot){
		"lacks the label gpu":           func(s *StageSnapshot) { s.Stage.Labels = []string{"gpu"} },
		"needs 9 cores of one node":     func(s *StageSnapshot) { s.Stage.Resources.Cores = 9 },
		"of memory":                     func(s *StageSnapshot) { s.Stage.Resources.Memory = 2 << 30 },
		"GPUs":                          func(s *StageSnapshot) { s.Stage.Resources.GPUs = 1 },
		"of disk":                       func(s *StageSnapshot) { s.Stage.Resources.Disk = 1 << 30 },
		"needs 3 nodes":                 func(s *StageSnapshot) { s.Stage.Spread.Nodes = 3 },
		"walltime is 3h":                func(s *StageSnapshot) { s.Stage.Walltime = units.Seconds(3 * time.Hour) },
		"longer than any lease on sale": func(s *StageSnapshot) { s.Evidence.Estimate = 30 * time.Hour },
		"its setup failed":              func(s *StageSnapshot) { s.Exclusions = map[string]string{"plain": "its setup failed"} },
	} {
		stage := guessedTasks(4, time.Hour)
		change(&stage)
		_, err := Quote(application(stage, site))
		refusal, refused := errors.AsType[*api.Error](err)
		if !refused || refusal.Code != api.CodeInvalid {
			t.Fatalf("%s: the error is %v", cause, err)
		}
		wantText(t, refusal.Message, cause)
	}
}
