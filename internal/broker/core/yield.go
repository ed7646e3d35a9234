package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
)

// yieldsTo reports whether a lease must give way to an admitted application whose deadline is in
// danger. The leases of applications that were admitted earlier never do.
func (l *lease) yieldsTo(app *application) bool {
	return app.Admission == api.Admitted && l.app != app && l.Lead == 0 && (l.app.Admission != api.Admitted || l.app.ID > app.ID)
}

// yieldsIn is the longest that a lease's running tasks should still take.
func (l *lease) yieldsIn() (longest time.Duration) {
	for _, quota := range l.quotas {
		longest = max(longest, quota.Needs)
	}
	switch {
	case !l.started():
		return 0
	case longest == 0:
		return l.limit() - l.Elapsed
	}
	return longest
}

// makeRoom has leases give way to purchases that wait for them, the latest arrivals first.
// They end their running tasks, so no work is lost.
func (c *Core) makeRoom(now time.Time, app *application, purchases []planning.Purchase) {
	for _, purchase := range purchases {
		s := c.sites[SiteID{app.Grid, purchase.Site}]
		if s == nil {
			continue
		}
		wanted := purchase.Shape.Nodes*purchase.Slots*purchase.Shape.Resources.Cores - max(s.freeCores(purchase.Offer), 0)
		for _, l := range slices.Backward(s.leases) {
			if wanted > 0 && l.Cluster == purchase.Offer.Cluster && l.yieldsTo(app) && !l.draining() && !l.stopping() {
				wanted -= l.Cores
				c.drain(l)
				l.app.plan.requestReplan(soon)
			}
		}
	}
}
