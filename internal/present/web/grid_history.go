package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

// periods are those that a history can be shown for.
var periods = []string{"1h", "1d", "7d", "30d"}

// historyScale is shared by all the charts of a page.
type historyScale struct {
	Span units.Seconds
	// TopPrice is for a core-hour.
	TopPrice units.Credits
}

// readHistory gives the samples of each of the rows' sites, over the period that the query asks for.
func (v *pageRequest) readHistory(grid string, rows []clusterRow) (bySite map[string][]api.Sample, period time.Duration, err error) {
	period, _ = units.ParseDuration(periods[max(slices.Index(periods, v.URL.Query().Get("period")), 0)])
	bySite = map[string][]api.Sample{}
	for _, row := range rows {
		if _, read := bySite[row.Site.Name]; !read && err == nil {
			// A price is recorded at least once an hour, so one more hour includes the price at the start of the period.
			bySite[row.Site.Name], err = v.broker.History(v.Context(), client.HistoryQuery{Grid: grid, Site: row.Site.Name, Period: period + time.Hour})
		}
	}
	return bySite, period, err
}

// drawHistories gives each row its charts. If all the histories are shorter than the period, the longest fills its chart.
func drawHistories(rows []clusterRow, bySite map[string][]api.Sample, period time.Duration, now time.Time) historyScale {
	histories := make([][]api.Sample, len(rows))
	span, top := time.Second, units.Credits(0)
	for i, row := range rows {
		histories[i] = row.samplesSince(now.Add(-period), bySite[row.Site.Name], now)
		for _, sample := range histories[i] {
			span, top = max(span, min(now.Sub(sample.At), period)), max(top, row.corePrice(sample.Price))
		}
	}
	for i, row := range rows {
		x := func(s api.Sample) percent { return share(s.At.Sub(now)+span, span) }
		rows[i].Prices = newTrend("Price", histories[i], x, func(s api.Sample) percent { return share(row.corePrice(s.Price), top) })
		rows[i].Loads = newTrend("Load", histories[i], x, func(s api.Sample) percent { return share(s.BusyCores, s.Cores) })
	}
	return historyScale{units.Seconds(span), top}
}

// samplesSince gives the cluster's samples from the one that held at a moment, up to the site's last report.
func (c clusterRow) samplesSince(from time.Time, ofSite []api.Sample, now time.Time) (samples []api.Sample) {
	for _, sample := range ofSite {
		if sample.Cluster != c.Name {
			continue
		}
		if !sample.At.After(from) {
			samples = samples[:0]
		}
		samples = append(samples, sample)
	}
	return append(samples, api.Sample{At: now.Add(-c.Site.Silence.Duration()), Price: c.Price, Cores: c.cores(), BusyCores: c.BusyCores})
}

// trend is a line of steps in a box of 100 by 100.
type trend struct{ Name, Line, Area string }

func newTrend(name string, samples []api.Sample, x, height func(api.Sample) percent) trend {
	var line strings.Builder
	fmt.Fprintf(&line, "M%.1f %.1f", x(samples[0]), 100-height(samples[0]))
	for i, sample := range samples[1:] {
		if height(sample) != height(samples[i]) {
			fmt.Fprintf(&line, "H%.1fV%.1f", x(sample), 100-height(sample))
		}
	}
	fmt.Fprintf(&line, "H%.1f", x(samples[len(samples)-1]))
	return trend{name, line.String(), fmt.Sprintf("%sV100H%.1fZ", &line, x(samples[0]))}
}
