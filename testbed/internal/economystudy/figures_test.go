package economystudy

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// endedAfter is an application with a deadline of four hours.
func endedAfter(took time.Duration, chance float64) outcome {
	submitted := time.Unix(0, 0)
	status := api.Status{State: api.Done, Submitted: submitted, Deadline: submitted.Add(4 * time.Hour), Ended: submitted.Add(took)}
	return outcome{accepted: true, feasible: true, chance: &chance, status: status}
}

func expectFigure(t *testing.T, figure metrics.Figure, want float64) {
	t.Helper()
	if figure.Value == nil || math.Abs(*figure.Value-want) > 1e-9 {
		t.Errorf("%s is %s, want %v", figure.Key, figure, want)
	}
}

func TestTheErrorOfTheChanceWeighsBinsByTheirSize(t *testing.T) {
	r := result{outcomes: []outcome{
		endedAfter(time.Hour, 1), endedAfter(time.Hour, 0.9), endedAfter(5*time.Hour, 0.8),
		endedAfter(time.Hour, 0.1),
		{accepted: true},
	}}
	expectFigure(t, r.chanceError(), (3*(0.9-2.0/3)+0.9)/4)
}

func TestEndsAreComparedWhereBothRunsFinish(t *testing.T) {
	ours := result{outcomes: []outcome{endedAfter(time.Hour, 1), endedAfter(time.Hour, 1), endedAfter(time.Hour, 1), {}}}
	theirs := result{outcomes: []outcome{endedAfter(8*time.Hour, 1), endedAfter(time.Hour/2, 1), {}, endedAfter(time.Hour, 1)}}
	expectFigure(t, ours.endAgainst(&theirs), 0.5)
}

func TestInfeasibleApplicationsCountOnlyForWhatTheySpend(t *testing.T) {
	lone := endedAfter(time.Hour, 1)
	lone.kind = parallel
	r := result{outcomes: []outcome{lone, endedAfter(5*time.Hour, 1), {feasible: true}, {}, {accepted: true, spentUntold: 0.2}, {accepted: true, spentUntold: 1}}}
	figures := r.feasibleFigures()
	for key, want := range map[string]float64{"feasible": 3, "feasible_in_time": 1, "feasible_refused": 1, "parallel_in_time_share": 1, "infeasible_spent_share": 0.2} {
		expectFigure(t, figures[slices.IndexFunc(figures, func(f metrics.Figure) bool { return f.Key == key })], want)
	}
}
