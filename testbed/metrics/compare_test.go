package metrics

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func threeJobs() []Outcome {
	return []Outcome{{"1", 1, 0, 0, time.Minute}, {"2", 4, 0, 0, time.Hour}, {"3", 4, 0, time.Minute, 2 * time.Minute}}
}

func TestCompareTalliesByWidthAndLength(t *testing.T) {
	b := []Outcome{{"3", 4, 0, 0, time.Minute}, {"2", 4, 0, 3 * time.Hour, 4 * time.Hour}, {"1", 1, 0, 0, time.Minute}}
	c, err := Compare(threeJobs(), b)
	if err != nil || c.Tally != (Tally{1, 1, 1}) || !slices.Equal(c.Ratios, []float64{0.25, 1, 2}) || c.ShareUpTo(1) != 2.0/3 ||
		!slices.Equal(c.ByWidth, []Class{{"1 core", Tally{Equal: 1}}, {"2 to 4 cores", Tally{1, 1, 0}}}) ||
		!slices.Equal(c.ByLength, []Class{{"up to 1m", Tally{0, 1, 1}}, {"10m to 1h", Tally{ABetter: 1}}}) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestCompareRefusesOtherJobs(t *testing.T) {
	for want, last := range map[string][]Outcome{
		"the second 2":     nil,
		`job "4"`:          {{ID: "4", Cores: 4}},
		"cores: 5":         {{ID: "3", Cores: 5}},
		"submitted at 7 s": {{ID: "3", Cores: 4, Submit: 7 * time.Second}},
	} {
		if _, err := Compare(threeJobs(), append(threeJobs()[:2], last...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
