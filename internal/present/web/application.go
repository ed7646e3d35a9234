package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

type applicationPage struct {
	api.Status
	Why    api.Explanation
	Shares []siteShare
	// OtherFailures counts the failed tasks that Why leaves out.
	OtherFailures int
	Actions       actions
	Chart         *forecastChart
}

// Reserved is the part of the holds that has not been used.
func (p applicationPage) Reserved() units.Credits { return p.Held - p.Accrued }

func (p applicationPage) Took() units.Seconds { return units.Seconds(p.Ended.Sub(p.Submitted)) }
func (p applicationPage) Left() units.Seconds { return timeUntil(p.ExpectedEnd) }

// NeedsSpace says that its account is past its storage quota.
func (p applicationPage) NeedsSpace() bool {
	return slices.ContainsFunc(p.Advice, func(a api.Advice) bool { return a.Action == api.ActionClean })
}

// siteShare is what a site has done for an application, and is to do.
type siteShare struct {
	api.SiteShare
	Planned, Cores int
}

// CapMeter shows how much of its cap at the site an application has been billed, and holds.
func (s siteShare) CapMeter() meter {
	return meter{Label: "credits billed and held, of the cap"}.with("busy", share(s.Spent, *s.Budget)).with("held", share(s.Held, *s.Budget))
}

func showApplication(v *pageRequest) error { return v.showApplication(nil) }

// showApplication shows the page, with the form that has failed, if any.
func (v *pageRequest) showApplication(failed *failedAction) (err error) {
	var page applicationPage
	if page.Status, err = v.broker.Status(v.Context(), v.PathValue("id")); err != nil {
		return err
	}
	if page.Why, err = v.broker.Explain(v.Context(), page.ID); err != nil {
		return err
	}
	why := &page.Why
	page.Shares, page.OtherFailures = sharesOf(page.Status, *why), page.Tasks.Failed
	why.Clusters = why.Clusters[:min(len(why.Clusters), 4*rowsPerPage)]
	for _, failure := range why.Failures {
		page.OtherFailures -= failure.Tasks
	}
	var storage units.Bytes
	if page.NeedsSpace() {
		quotas, err := v.broker.Quotas(v.Context(), page.Account)
		if err != nil {
			return err
		}
		storage = quotas[0].Storage.Total()
	}
	page.Actions, page.Chart = actionsFor(page.Status, v.caller, storage), drawForecast(page.Status, why.Spending, time.Now())
	code := http.StatusOK
	if failed != nil {
		code = statusOf(failed.err)
		page.Actions.restore(failed)
	}
	return v.showAs(code, "application", "applications", page.Name, page)
}

func sharesOf(status api.Status, why api.Explanation) []siteShare {
	shares := map[string]siteShare{}
	change := func(site string, how func(*siteShare)) {
		share := shares[site]
		how(&share)
		share.Name = site
		shares[site] = share
	}
	for _, site := range status.Sites {
		change(site.Name, func(s *siteShare) { s.SiteShare = site })
	}
	for _, planned := range why.Planned {
		change(planned.Site, func(s *siteShare) { s.Planned += planned.Tasks })
	}
	for site, cores := range why.Cores {
		change(site, func(s *siteShare) { s.Cores = cores })
	}
	return slices.SortedFunc(maps.Values(shares), func(a, b siteShare) int { return cmp.Compare(a.Name, b.Name) })
}
