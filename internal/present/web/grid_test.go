package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// siteSelling has one cluster, with a node of 4 cores.
func siteSelling(name string, price units.Credits, change func(*api.Site, *api.Cluster)) api.Site {
	site := api.Site{Name: name, Health: "up", Clusters: []api.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 4, Speed: 1, BilledPerCore: 1, Price: price * units.Credit, SmallestLease: price * units.Credit}}}
	if change != nil {
		change(&site, &site.Clusters[0])
	}
	return site
}

func TestOnlyWhatIsOnSaleCanLookCheapest(t *testing.T) {
	sites := []api.Site{
		siteSelling("barred", 1, func(s *api.Site, _ *api.Cluster) { s.Barred = "not for you" }),
		siteSelling("silent", 1, func(s *api.Site, _ *api.Cluster) { s.Health = "away" }),
		siteSelling("spent", 1, func(_ *api.Site, c *api.Cluster) { c.AllocationLeft = new(units.Credits) }),
		siteSelling("failing", 1, func(_ *api.Site, c *api.Cluster) { c.Unavailable = "its leases fail" }),
		siteSelling("kept", 1, func(_ *api.Site, c *api.Cluster) { c.KeptForGPUs = true }),
		siteSelling("weighted", 1, func(_ *api.Site, c *api.Cluster) { c.BilledPerCore = 5 }),
		siteSelling("whole", 1, func(_ *api.Site, c *api.Cluster) { c.WholeNodes, c.GPUs, c.GPUPrice = true, 2, 6*units.Credit }),
		siteSelling("fast", 6, func(_ *api.Site, c *api.Cluster) { c.Speed = 3 }),
	}
	const others = "barred 1, silent 1, spent 1, failing 1, "
	for query, want := range map[string]string{
		"":            "kept 1, fast 2 cheapest, whole 4, weighted 5, " + others,
		"sort=-price": "fast 2 cheapest, weighted 5, whole 4, kept 1, " + others,
		"q=W":         "whole 4, weighted 5, ",
	} {
		got, page := "", gridPage{list: &list{address: &url.URL{RawQuery: query}}}
		for _, row := range page.rowsOf(sites) {
			got += fmt.Sprint(row.Site.Name, " ", row.WorkPrice(), map[bool]string{true: " cheapest"}[row.Cheapest], ", ")
		}
		if got != want {
			t.Errorf("?%s lists %q, want %q", query, got, want)
		}
	}
}

func TestHistoriesShareOneScaleAndASilentSiteLooksOld(t *testing.T) {
	now, page := time.Now(), gridPage{list: &list{address: &url.URL{}}}
	rows := page.rowsOf([]api.Site{
		siteSelling("old", 2, nil), siteSelling("new", 5, nil),
		siteSelling("silent", 1, func(s *api.Site, _ *api.Cluster) { s.Health, s.Silence = "away", units.Seconds(15*time.Minute) }),
	})
	sample := func(minutesAgo time.Duration, price units.Credits) api.Sample {
		return api.Sample{At: now.Add(-minutesAgo * time.Minute), Cluster: "c", Price: price * units.Credit}
	}
	page.Scale = drawHistories(rows, map[string][]api.Sample{
		"old": {sample(100, 99), sample(90, 2), sample(30, 10), sample(27, 2)}, "new": {sample(6, 5)}, "silent": {sample(30, 1)},
	}, time.Hour, now)
	for i, want := range []string{"M0.0 80.0H50.0V0.0H55.0V80.0H100.0", "M90.0 50.0H100.0", "M50.0 90.0H75.0"} {
		if got := rows[i].Prices.Line; got != want {
			t.Errorf("the prices of %s are %s, want %s", rows[i].Site.Name, got, want)
		}
	}

	var text strings.Builder
	if err := parsePages()["grid"].ExecuteTemplate(&text, "cluster", rows[2]); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), `class="old"`) || !strings.Contains(text.String(), "These figures are 15m old") {
		t.Errorf("a silent site reads\n%s", &text)
	}
}
