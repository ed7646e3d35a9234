package core

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Totals is the whole broker in a few figures, for monitoring.
type Totals struct {
	Applications map[api.State]int
	// Sites counts the shared sites by health.
	Sites                       map[string]int
	QueuedLeases, RunningLeases int
	UnfinishedTasks             int
	Held, Spent                 units.Credits
}

// Totals adds up the present state.
func (c *Core) Totals(now time.Time) Totals {
	totals := Totals{Applications: map[api.State]int{}, Sites: map[string]int{}, Held: c.ledger.Balance(market.Escrow)}
	for _, app := range c.applications {
		totals.Applications[app.state(now)]++
		totals.Spent += app.Spent
		if app.Outcome == "" {
			totals.UnfinishedTasks += app.Total - app.Done - app.Failed
		}
		for _, l := range app.leases {
			if l.started() {
				totals.RunningLeases++
			} else {
				totals.QueuedLeases++
			}
		}
	}
	for _, site := range c.Sites(now, SharedGrid) {
		totals.Sites[site.Health]++
	}
	return totals
}
