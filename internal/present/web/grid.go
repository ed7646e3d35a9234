package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

const clustersPerPage = 18

// periods are those that a history can be shown for.
var periods = []string{"1h", "1d", "7d", "30d"}

type gridPage struct {
	Clusters                        []clusterCard
	Pages                           pager
	Periods                         []string
	Period                          string
	Sites, Unwell, Cores, BusyCores int
}

type clusterCard struct {
	Site api.Site
	api.Cluster
	Busy          meter
	Prices, Loads trend
	// Span is how far back Prices and Loads go.
	Span units.Seconds
}

func showGrid(v *pageRequest) error {
	grid, err := v.grid()
	if err != nil {
		return err
	}
	sites, err := v.broker.Sites(v.Context(), grid)
	if err != nil {
		return err
	}
	page := gridPage{Periods: periods, Period: periods[max(slices.Index(periods, v.URL.Query().Get("period")), 0)], Sites: len(sites)}
	page.Clusters, page.Pages = pageOf(v, page.cardsOf(sites), clustersPerPage)
	period, _ := units.ParseDuration(page.Period)
	history := map[string][]api.Sample{}
	for i := range page.Clusters {
		card := &page.Clusters[i]
		if history[card.Site.Name] == nil {
			// A price is recorded at least once an hour, so one more hour includes the price at the start of the period.
			pick := client.HistoryQuery{Grid: grid, Site: card.Site.Name, Period: period + time.Hour}
			if history[card.Site.Name], err = v.broker.History(v.Context(), pick); err != nil {
				return err
			}
		}
		card.draw(history[card.Site.Name], period, time.Now())
	}
	return v.show("grid", "grid", "Grid", page)
}

// cardsOf adds up the grid, and gives a card for each cluster, or for a site that offers none. Those in trouble come first.
func (p *gridPage) cardsOf(sites []api.Site) []clusterCard {
	var well, unwell []clusterCard
	for _, site := range sites {
		cards := &well
		if site.Health != "up" {
			cards, p.Unwell = &unwell, p.Unwell+1
		}
		if len(site.Clusters) == 0 {
			*cards = append(*cards, clusterCard{Site: site})
		}
		for _, cluster := range site.Clusters {
			cores := cluster.Nodes * cluster.CoresPerNode
			p.Cores, p.BusyCores = p.Cores+cores, p.BusyCores+cluster.BusyCores
			busy := meter{Label: fmt.Sprintf("%s of %s busy", wording.Number(cluster.BusyCores), wording.Count(cores, "core"))}
			*cards = append(*cards, clusterCard{Site: site, Cluster: cluster, Busy: busy.with("busy", share(cluster.BusyCores, cores))})
		}
	}
	return append(unwell, well...)
}

func (c *clusterCard) draw(samples []api.Sample, period time.Duration, now time.Time) {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s api.Sample) bool { return s.Cluster != c.Name })
	samples = append(samples, api.Sample{At: now, Price: c.Price, Cores: c.Nodes * c.CoresPerNode, BusyCores: c.BusyCores})
	highest := slices.MaxFunc(samples, func(a, b api.Sample) int { return cmp.Compare(a.Price, b.Price) }).Price
	// A history that is shorter than the period fills the chart.
	period = min(period, max(now.Sub(samples[0].At), time.Second))
	c.Span = units.Seconds(period)
	c.Prices = newTrend("Price", wording.Rough(highest), samples, period, func(s api.Sample) percent { return share(s.Price, highest) })
	c.Loads = newTrend("Load", "100%", samples, period, func(s api.Sample) percent { return share(s.BusyCores, s.Cores) })
}

// trend is a line of steps in a box of 100 by 100, which ends now.
type trend struct {
	Name, Top  string
	Line, Area string
}

func newTrend(name, top string, samples []api.Sample, period time.Duration, height func(api.Sample) percent) trend {
	from := samples[len(samples)-1].At.Add(-period)
	x := func(s api.Sample) float64 { return float64(share(s.At.Sub(from), period)) }
	var steps strings.Builder
	for i, sample := range samples[1:] {
		if height(sample) != height(samples[i]) {
			fmt.Fprintf(&steps, "H%.1fV%.0f", x(sample), 100-float64(height(sample)))
		}
	}
	line := fmt.Sprintf("M0 %.0f%sH100", 100-float64(height(samples[0])), &steps)
	return trend{name, top, line, line + "V100H0Z"}
}
