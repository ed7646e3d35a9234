package planning

import (
	"slices"
	"testing"
	"time"
)

func TestASweepTriesANearlyAsCheapClusterUnlessClaimsHaveProvedRight(t *testing.T) {
	s := application(measuredTasks(400, time.Hour, 0.3), plainSite(8), idleSite("near", 8, 1.1, 1), idleSite("dear", 8, 3, 1))
	s.Policy = DefaultPolicy()
	for _, c := range []struct {
		past        string
		variance    float64
		least, most float64
	}{{"wrong", 0.05, 1, 12}, {"right", 0, 0, 0}} {
		s.Experience.SpeedVariances = slices.Repeat([]float64{c.variance}, 20)
		slots := bought(t, s).slotsAt
		wantBetween(t, "the slots nearly as cheap, after claims proved "+c.past, float64(slots["near"]), c.least, c.most)
		wantBetween(t, "the dear slots", float64(slots["dear"]), 0, 0)
	}
}
