package localagents

import (
	"context"
	"errors"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// cacheLocation is an input cache on some machine. The host is empty for this machine.
type cacheLocation struct{ host, cache string }

// Clean removes unneeded inputs and empty spools from the sites of the applications that were cleaned.
func (a *Agents) Clean(ctx context.Context, cleaned engine.Cleaned, dryRun bool) ([]api.CleanedSite, error) {
	var order []sites.Site
	var places []cacheLocation
	spools, busy := map[cacheLocation][]string{}, map[cacheLocation]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(cleaned.Grids, cleaned.Busy)))) {
		grid, _, err := a.Engine.Store.Grid(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, site := range grid.Sites {
			root, cache := a.folders(id, site)
			at := cacheLocation{site.SSH, cache}
			if slices.Contains(cleaned.Busy, id) {
				busy[at] = true
			}
			if slices.Contains(cleaned.Grids, id) && !slices.Contains(places, at) {
				order, places = append(order, site), append(places, at)
			}
			spools[at] = append(spools[at], root)
		}
	}
	done := make([]api.CleanedSite, len(order))
	for i, site := range order {
		cleaning := spool.Cleaning{Cache: spool.Cache(places[i].cache), Spools: spools[places[i]], Kept: cleaned.Kept, DryRun: dryRun}
		var err error
		done[i].Name = site.Name
		switch {
		case busy[places[i]]:
			err = errors.New("another application is using it")
		case site.SSH == "":
			done[i].Freed = cleaning.Do()
		default:
			done[i].Freed, err = sshsite.Ask[units.Bytes](ctx, hostOf(site, a.terminalOf(ctx)), a.Executable, sshsite.Request{Clean: &cleaning})
		}
		if err != nil {
			done[i].Problem = err.Error()
		}
	}
	return done, nil
}
