package web

import (
	"cmp"
	"maps"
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
	OtherFailures                  int
	CanCancel, CanResume, CanRetry bool
}

// Reserved is the part of the holds that has not been used.
func (p applicationPage) Reserved() units.Credits { return p.Held - p.Accrued }

func (p applicationPage) Took() units.Seconds { return units.Seconds(p.Ended.Sub(p.Submitted)) }
func (p applicationPage) Left() units.Seconds {
	return units.Seconds(max(time.Until(p.ExpectedEnd), 0))
}

// siteShare is what a site has done for an application, and is to do.
type siteShare struct {
	api.SiteShare
	Planned, Cores int
}

func showApplication(v *pageRequest) (err error) {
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
	page.CanCancel = !page.State.Ended() || page.State == api.OutOfBudget
	page.CanResume = !page.Cleaned && (page.Paused || page.State == api.OutOfBudget || page.StoppedEarly)
	page.CanRetry = !page.Cleaned && (page.State == api.Failed || page.State == api.Cancelled)
	return v.show("application", "applications", page.Name, page)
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
