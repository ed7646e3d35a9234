package store

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

func TestAThinnedHistoryKeepsItsPeaks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s, start := open.leading(t), time.Date(2027, 1, 15, 9, 0, 0, 0, time.UTC)
		var changes core.Changes
		var want []api.Sample
		for minute := range 120 {
			sample := api.Sample{At: start.Add(time.Duration(minute) * time.Minute), Site: "lyon", Cluster: "c", Cores: 8}
			sample.Price, sample.BusyCores = map[int]units.Credits{20: 9}[minute], map[int]int{7: 8, 8: 3}[minute]
			changes.Samples = append(changes.Samples, core.Sample{Sample: sample})
			if minute == 7 || minute == 20 || minute%60 == 59 {
				want = append(want, sample)
			}
		}
		check(t, s.Commit(t.Context(), start, changes))
		got, err := s.Samples(t.Context(), core.SiteID{}, start, time.Hour)
		check(t, err)
		same(t, "the samples", got, want)
	})
}
