package core

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Headline is what an application is found and sorted by. It is far quicker to make than a Status.
type Headline struct {
	ID      ApplicationID
	Name    string
	Account market.Account
	// State is api.Paused for one that is paused.
	State       api.State
	Done, Total int
	Used        units.Credits
	Budget      *units.Credits
}

// Headlines gives the applications of an account, oldest first. An empty account is every account.
func (c *Core) Headlines(now time.Time, account market.Account) (all []Headline) {
	for _, app := range c.applications {
		if account != "" && app.Account != account {
			continue
		}
		headline := Headline{app.ID, app.Name, app.Account, app.state(now), app.Done, app.Total, app.Spent + app.accrued(now), app.Budget}
		if app.paused() {
			headline.State = api.Paused
		}
		all = append(all, headline)
	}
	return all
}
