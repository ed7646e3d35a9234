package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// clustersPerPage is small, since each site's history is a query of its own.
const clustersPerPage = 18

type gridPage struct {
	*list
	// Account is the one whose view this is.
	Account string
	// OnSale has the page's clusters that the account can buy from now, and Others the rest.
	OnSale, Others                  []clusterRow
	Sites, Unwell, Cores, BusyCores int
	Scale                           historyScale
}

// clusterRow is a cluster, or a site that offers none.
type clusterRow struct {
	Site api.Site
	api.Cluster
	// NotOnSale says why the account cannot buy there now.
	NotOnSale string
	// Cheapest marks the lowest price for equal work among the clusters that would take a plain task.
	Cheapest      bool
	Prices, Loads trend
}

// corePrice converts a price of the cluster, which may be for a billing unit, to that of a core-hour on a full node.
func (c clusterRow) corePrice(price units.Credits) units.Credits {
	perCore := units.Credits(market.RateOf(price, c.BilledPerCore))
	if c.WholeNodes {
		perCore += c.GPUPrice.Share(int64(c.GPUs), int64(c.CoresPerNode))
	}
	return perCore
}

// CorePrice is that of a core-hour now.
func (c clusterRow) CorePrice() units.Credits { return c.corePrice(c.Price) }

// WorkPrice is that of the work that a core of speed 1 does in an hour.
func (c clusterRow) WorkPrice() units.Credits {
	return units.Credits(min(float64(c.CorePrice())/cmp.Or(c.Speed, 1), float64(units.MaxCredits)))
}

func (c clusterRow) cores() int { return c.Nodes * c.CoresPerNode }

// Busy shows the cores in use.
func (c clusterRow) Busy() meter {
	label := fmt.Sprintf("%s of %s busy", wording.Number(c.BusyCores), wording.Count(c.cores(), "core"))
	return meter{Label: label}.with("busy", share(c.BusyCores, c.cores()))
}

// Terms says what the columns leave out.
func (c clusterRow) Terms() string {
	terms := wording.Terms(c.Cluster, time.Now())
	if c.Weights != nil {
		terms = fmt.Sprintf("the site quotes %s; %s", c.Price, terms)
	}
	return sentence(terms)
}

func (c clusterRow) whyNotOnSale() string {
	switch {
	case c.Site.Barred != "":
		return c.Site.Barred
	case c.Site.Health == "away":
		return "the site's agent is silent"
	case c.Name == "":
		return cmp.Or(c.Site.Problem, "the site offers no cluster")
	case c.Unavailable != "":
		return c.Unavailable
	case c.Nodes == 0:
		return "none of its nodes is up"
	case c.AllocationLeft != nil && *c.AllocationLeft <= 0 && c.SmallestLease > 0:
		return "the site's allocation is all spent or held"
	}
	return ""
}

var clusterColumns = []column[clusterRow]{
	columnOf("work", "For equal work", clusterRow.WorkPrice),
	columnOf("price", "A core-hour", clusterRow.CorePrice),
	columnOf("smallest", "Smallest lease", func(c clusterRow) units.Credits { return c.SmallestLease }),
	columnOf("wait", "Wait", func(c clusterRow) units.Seconds { return c.StartsIn }),
	columnOf("free", "Free cores", func(c clusterRow) int { return c.cores() - c.BusyCores }),
	columnOf("name", "Cluster", func(c clusterRow) string { return c.Site.Name + "/" + c.Name }),
}

func showGrid(v *pageRequest) error {
	grid, err := v.grid()
	if err != nil {
		return err
	}
	chosen := v.URL.Query().Get("account")
	sites, err := v.broker.SitesFor(v.Context(), grid, chosen)
	if err != nil {
		return err
	}
	page := gridPage{list: &list{address: v.URL, usualSort: "work", Hint: "A site, cluster, label or type of GPU"}, Account: cmp.Or(chosen, v.caller.Name, api.AdminAccount)}
	// A grid of the user's own has no other accounts.
	if grid == "" {
		if err := page.addAccountMenu(v, "As the account", api.AdminAccount); err != nil {
			return err
		}
	}
	var shown []clusterRow
	shown, page.Paging = pageOf(v, page.rowsOf(sites), clustersPerPage)
	page.addFilter("period", "History", periods[0], optionsOf(periods[1:]))
	history, period, err := v.readHistory(grid, shown)
	if err != nil {
		return err
	}
	page.Scale = drawHistories(shown, history, period, time.Now())
	for _, row := range shown {
		if row.NotOnSale == "" {
			page.OnSale = append(page.OnSale, row)
		} else {
			page.Others = append(page.Others, row)
		}
	}
	return v.show("grid", "grid", "Grid", page)
}

// rowsOf adds up the grid, and gives the rows that match the search. In any order, those on sale come first.
func (p *gridPage) rowsOf(sites []api.Site) []clusterRow {
	var onSale, others []clusterRow
	p.Sites = len(sites)
	for _, site := range sites {
		if site.Health != "up" {
			p.Unwell++
		}
		clusters := site.Clusters
		if len(clusters) == 0 {
			clusters = []api.Cluster{{}}
		}
		for _, cluster := range clusters {
			row := clusterRow{Site: site, Cluster: cluster}
			if site.Health != "away" {
				p.Cores, p.BusyCores = p.Cores+row.cores(), p.BusyCores+row.BusyCores
			}
			row.NotOnSale = row.whyNotOnSale()
			if row.NotOnSale == "" {
				onSale = append(onSale, row)
			} else {
				others = append(others, row)
			}
		}
	}
	markCheapest(onSale)
	rows := slices.DeleteFunc(append(onSale, others...), func(c clusterRow) bool {
		return !p.matches(fmt.Sprint(c.Site.Name, "/", c.Name, " ", c.GPUType, " ", strings.Join(c.Labels, " ")))
	})
	sortRows(p.list, rows, clusterColumns)
	slices.SortStableFunc(rows, func(a, b clusterRow) int { return min(len(a.NotOnSale), 1) - min(len(b.NotOnSale), 1) })
	return rows
}

// markCheapest marks nothing if there is no dearer cluster to compare with.
func markCheapest(rows []clusterRow) {
	least, most := units.MaxCredits, units.Credits(0)
	for _, row := range rows {
		if !row.KeptForGPUs {
			least, most = min(least, row.WorkPrice()), max(most, row.WorkPrice())
		}
	}
	for i, row := range rows {
		rows[i].Cheapest = !row.KeptForGPUs && row.WorkPrice() == least && least < most
	}
}
