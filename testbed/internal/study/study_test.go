package study

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/gridbroker/gridbroker/testbed/metrics"
)

func studyOf(seeds int, err error) Study {
	run := func(seed uint64) (metrics.Summary, error) {
		return metrics.Summary{{Key: "seed", Value: new(float64(seed))}, {Key: "unknown"}}, err
	}
	return Study{Configurations: []Configuration{{Settings: []Setting{{"policy", "easy"}}, Seeds: Seeds{1, seeds}, Run: run}}}
}

func TestMeansHaveStudentsInterval(t *testing.T) {
	reports := 0
	rows, err := studyOf(5, nil).Run(t.Context(), func(Progress) { reports++ })
	if err != nil || reports != 6 {
		t.Fatalf("%d reports, %v", reports, err)
	}
	const tOfFourDegrees = 2.776445
	if seed := rows[0].Means[0]; *seed.Value != 3 || math.Abs(*seed.Margin-tOfFourDegrees*math.Sqrt(2.5/5)) > 1e-5 {
		t.Errorf("got %v ± %v", *seed.Value, *seed.Margin)
	}
	if unknown := rows[0].Means[1]; unknown.Value != nil || unknown.Margin != nil {
		t.Errorf("got %+v", unknown)
	}
}

func TestRunStopsOnAFailureOrACancellation(t *testing.T) {
	if _, err := studyOf(1, errors.New("no luck")).Run(t.Context(), func(Progress) {}); err == nil || err.Error() != "policy easy, seed 1: no luck" {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := studyOf(3, nil).Run(ctx, func(Progress) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
