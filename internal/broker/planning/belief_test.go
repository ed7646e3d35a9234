package planning

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict"
)

func costSpread(row api.Plan) float64 { return row.CostUpper.Float() / row.CostLower.Float() }

func TestAGuessHasAWideRangeAndAMeasurementANarrowOne(t *testing.T) {
	guess := chosenRow(t, application(guessedTasks(200, time.Hour), plainSite(4)))
	wantBetween(t, "the lower cost of a guess", guess.CostLower.Float(), 10, 200.0/3)
	wantBetween(t, "the upper cost of a guess", guess.CostUpper.Float(), 200*3, 4000)
	measured := chosenRow(t, application(measuredTasks(200, time.Hour, 0.3), plainSite(4)))
	wantBetween(t, "the measured cost", measured.Cost.Float(), 190, 215)
	wantBetween(t, "its spread", costSpread(measured), 1.02, 1.5)
}

func TestTheCostOfFewTasksIsLessSureThanThatOfMany(t *testing.T) {
	few := chosenRow(t, application(measuredTasks(2, time.Hour, 0.5), plainSite(4)))
	many := chosenRow(t, application(measuredTasks(2000, time.Hour, 0.5), plainSite(4)))
	if costSpread(few) < 1.5*costSpread(many) {
		t.Errorf("the spread is %.2f for 2 tasks, and %.2f for 2000", costSpread(few), costSpread(many))
	}
}

func TestPastMissesCorrectAnEstimateAndNarrowItsRange(t *testing.T) {
	s := application(guessedTasks(100, time.Hour), plainSite(4))
	novice := chosenRow(t, s)
	s.Experience.Misses = slices.Repeat([]float64{math.Log(2)}, 50)
	known := chosenRow(t, s)
	wantBetween(t, "the cost after estimates that were half the truth", known.Cost.Float(), 180, 215)
	wantBetween(t, "its spread", costSpread(known), 1.1, costSpread(novice)/4)
	wantText(t, quoteOf(t, s).Note, "taken as 1h5")
}

func TestABudgetIsASecondGuessOnlyWhereBudgetsHaveFollowedTheRealCost(t *testing.T) {
	believed := func(slack func(miss float64) float64) float64 {
		s := application(guessedTasks(100, time.Hour), plainSite(4)).withBudget(450)
		for i := range 40 {
			miss := float64(i)/13 - 1.5
			s.Experience.Misses = append(s.Experience.Misses, miss)
			s.Experience.Budgets = append(s.Experience.Budgets, PastBudget{Slack: slack(miss), Miss: miss})
		}
		return proposalOf(t, s).Outlook.Cost.Float()
	}
	wantBetween(t, "the cost where budgets were 1.5 times the truth", believed(func(float64) float64 { return math.Log(1.5) }), 250, 350)
	wantBetween(t, "the cost where they were 1.5 times the estimate", believed(func(miss float64) float64 { return math.Log(1.5) - miss }), 90, 115)
}

func TestRunningTasksAreLowerBounds(t *testing.T) {
	after := func(ran time.Duration) *Outlook {
		s := application(guessedTasks(100, time.Hour), plainSite(4))
		return proposalOf(t, s.withRunningTask(ran).withRunningTask(ran).withRunningTask(ran)).Outlook
	}
	wantBetween(t, "the lower cost after a second", after(time.Second).CostLower.Float(), 5, 45)
	wantBetween(t, "the lower cost after 55 minutes", after(55*time.Minute).CostLower.Float(), 70, 200)
	wantBetween(t, "the lower cost after 4 hours", after(4*time.Hour).CostLower.Float(), 280, 1000)
}

func TestTasksThatWereCutAreLowerBoundsToo(t *testing.T) {
	stage := guessedTasks(100, time.Hour)
	stage.Evidence.Own = &predict.History{}
	for range 3 {
		stage.Evidence.Own.Add(predict.Run{Speed: 1, Runtime: 55 * time.Minute, Cut: true})
	}
	wantBetween(t, "the lower cost", proposalOf(t, application(stage, plainSite(4))).Outlook.CostLower.Float(), 70, 200)
}

func TestATaskFarPastItsTimeIsNotAboutToEnd(t *testing.T) {
	wantBetween(t, "what is left of a new task", timeLeft(100, 0, 0.1, 0.5), 95, 105)
	wantBetween(t, "what is left half way", timeLeft(100, 50, 0.1, 0.5), 45, 55)
	wantBetween(t, "what is left after ten times its time", timeLeft(100, 1000, 0.1, 0.5), 500, 1500)
}

func TestAPlanBearsOnlyTheDoubtThatLaterPlansCannotMend(t *testing.T) {
	exposure := func(s Snapshot, firstTasks int) float64 { return newGraph(s, 0).options[0][0].exposure(firstTasks) }
	s := application(guessedTasks(1000, time.Hour), plainSite(4))
	wantBetween(t, "the exposure with many rounds to come", exposure(s, 10), 0.01, 0.3)
	wantBetween(t, "the exposure when all tasks start at once", exposure(s, 1000), 1, 1)
	wantBetween(t, "the exposure with no time to react", exposure(s.withDeadline(90*time.Minute), 10), 1, 1)
}

func TestAQuoteNamesItsBasis(t *testing.T) {
	history, similar := measuredTasks(20, time.Hour, 0.1), unknownTasks(20)
	history.Evidence.Past, history.Evidence.Own = history.Evidence.Own, nil
	similar.Evidence.Similar = predict.Prediction{Expected: time.Hour, Upper: 2 * time.Hour}
	for basis, c := range map[api.Basis]struct {
		stage StageSnapshot
		note  string
	}{
		api.BasisUnknown:  {unknownTasks(20), "no estimate"},
		api.BasisSimilar:  {similar, "a rough idea"},
		api.BasisEstimate: {guessedTasks(20, time.Hour), "--measure"},
		api.BasisHistory:  {history, "past runs"},
		api.BasisMeasured: {measuredTasks(20, time.Hour, 0.1), "tasks of this application"},
	} {
		quote := quoteOf(t, application(c.stage, plainSite(1)))
		if quote.Basis != basis || (len(quote.Plans) == 0) != (basis == api.BasisUnknown) {
			t.Errorf("want the basis %s, got %s with %d plans", basis, quote.Basis, len(quote.Plans))
		}
		wantText(t, quote.Note, c.note)
	}
}
