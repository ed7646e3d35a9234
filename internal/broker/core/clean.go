package core

import (
	"cmp"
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
	// UploadedBefore picks the uploads that no application names, whole or not.
	UploadedBefore time.Time
	DryRun         bool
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

// Definitions lists the checksums of the definitions that an application names. One may come twice.
func (a *Application) Definitions() []string {
	sums := []string{a.Definition}
	if a.Original != "" {
		sums = append(sums, a.Original)
	}
	for _, version := range a.Versions {
		sums = append(sums, version.Definition)
	}
	return sums
}

// Erasure replaces the definitions of a cleaned application by copies with no env.
type Erasure struct {
	Application ApplicationID
	// Definitions gives the checksum of each copy by that of its original.
	Definitions map[string]string
	EnvHashes   []string
}

// EraseEnv applies an erasure.
func (c *Core) EraseEnv(erasure Erasure) error {
	app, err := c.find(erasure.Application)
	if err != nil {
		return err
	}
	replace := func(sum *string) { *sum = cmp.Or(erasure.Definitions[*sum], *sum) }
	app.Requested, app.EnvHashes = cmp.Or(app.Requested, app.Original, app.Definition), erasure.EnvHashes
	replace(&app.Definition)
	replace(&app.Original)
	app.Versions = slices.Clone(app.Versions)
	for i := range app.Versions {
		replace(&app.Versions[i].Definition)
	}
	c.saveApplication(app)
	return nil
}

// NamedDefinitions gives the checksums of the files among the definitions that any application names.
func (c *Core) NamedDefinitions() map[string]bool {
	named := map[string]bool{}
	for _, app := range c.applications {
		for _, sum := range append(app.Definitions(), app.ReusedLists...) {
			named[sum] = true
		}
	}
	return named
}
