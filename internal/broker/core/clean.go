package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// Cleaning picks the applications whose files may go.
type Cleaning struct {
	// Account is empty for all.
	Account market.Account
	// IDs, if set, names them. Otherwise they are those that were done, failed or cancelled before a moment.
	IDs    []ApplicationID
	Before time.Time
	DryRun bool
}

// Clean marks applications as cleaned. It gives those that it picked, which may have been marked before, and all the others that have their files.
func (c *Core) Clean(pick Cleaning) (picked, kept []Application, _ error) {
	for _, id := range pick.IDs {
		switch app, err := c.find(id); {
		case err != nil || pick.Account != "" && app.Account != pick.Account:
			return nil, nil, NotFound(id.String())
		case app.stages != nil:
			return nil, nil, refuse(api.CodeConflict, "application %s has not ended; `gridbroker cancel %[1]s` ends it", id)
		}
	}
	for _, app := range c.applications {
		old := app.stages == nil && app.Outcome != api.OutOfBudget && app.Ended.Before(pick.Before) && (pick.Account == "" || app.Account == pick.Account)
		switch {
		case slices.Contains(pick.IDs, app.ID), len(pick.IDs) == 0 && old:
			picked = append(picked, app.Application)
			if !pick.DryRun && !app.Cleaned {
				app.Cleaned = true
				c.saveApplication(app)
			}
		case !app.Cleaned:
			kept = append(kept, app.Application)
		}
	}
	return picked, kept, nil
}
