package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/units"
)

// SiteBudgets caps what an application spends and holds at each site, by the site's name. It uses no other site.
type SiteBudgets map[string]units.Credits

// Sites gives the names in order.
func (b SiteBudgets) Sites() []string { return slices.Sorted(maps.Keys(b)) }

// Total adds up the caps.
func (b SiteBudgets) Total() (total units.Credits) {
	for _, budget := range b {
		total += budget
	}
	return total
}

// String gives the form that --budget takes, such as "curie=50000,nancy=10000".
func (b SiteBudgets) String() string {
	var parts []string
	for _, site := range b.Sites() {
		parts = append(parts, site+"="+b[site].String())
	}
	return strings.Join(parts, ",")
}

// TotalBudget gives the most that an application may spend at all sites together, or nil if there is no cap.
func (a Application) TotalBudget() *units.Credits {
	if len(a.SiteBudgets) == 0 {
		return a.Budget
	}
	return cmp.Or(a.Budget, new(a.SiteBudgets.Total()))
}

// Empty reports whether an amendment changes nothing.
func (a Amendment) Empty() bool {
	return a.Budget == nil && len(a.SiteBudgets) == 0 && a.Deadline == units.Deadline{}
}

// HasCaps reports whether an application's budget is by site.
func (s Status) HasCaps() bool {
	return slices.ContainsFunc(s.Sites, func(site SiteShare) bool { return site.Budget != nil })
}
