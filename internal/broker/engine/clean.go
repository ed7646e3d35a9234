package engine

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/market"
)

// Cleaned says what a cleaning removed at the broker, and what the sites need to clean their own caches.
type Cleaned struct {
	api.Cleaned
	// Grids are the grids of the cleaned applications. Busy are the grids that other applications may be using.
	Grids, Busy []core.GridID
	// Kept has the checksums of the inputs of all other applications, sorted.
	Kept []string
}

// Clean removes the large outputs and the env of some applications, and the uploads that no other needs.
func (e *Engine) Clean(ctx context.Context, pick core.Cleaning) (cleaned Cleaned, err error) {
	e.cleaning.Lock()
	defer e.cleaning.Unlock()
	var picked, kept []core.Application
	owners := []market.Account{pick.Account}
	if err := e.do(ctx, func(c *core.Core, _ time.Time) (err error) {
		picked, kept, err = c.Clean(pick)
		cleaned.Busy = c.ActiveGrids()
		if pick.Account == "" {
			owners = []market.Account{core.Owner}
			for _, account := range c.Accounts() {
				owners = append(owners, market.Account(account.Name))
			}
			slices.Sort(owners)
		}
		return err
	}); err != nil {
		return cleaned, err
	}
	needed, unknown, err := e.inputsOf(ctx, kept)
	if err != nil {
		return cleaned, err
	}
	freed, _, err := e.inputsOf(ctx, picked)
	if err != nil {
		return cleaned, err
	}
	cleaned.Applications, cleaned.Sites = []string{}, []api.CleanedSite{}
	remove := func(bucket files.Bucket, picked func(fs.FileInfo) bool) {
		size, failure := bucket.Remove(picked, pick.DryRun)
		cleaned.Freed, err = cleaned.Freed+size, cmp.Or(err, failure)
	}
	for _, app := range picked {
		cleaned.Grids = append(cleaned.Grids, app.Grid)
		if !app.Cleaned {
			cleaned.Applications = append(cleaned.Applications, app.ID.String())
		}
		remove(e.Files.Outputs(app.ID.String()), func(fs.FileInfo) bool { return true })
	}
	for _, account := range slices.Compact(owners) {
		remove(e.Files.Inputs(string(account)), func(file fs.FileInfo) bool {
			return !unknown[account] && !needed[account][file.Name()] && (freed[account][file.Name()] || file.ModTime().Before(pick.UploadedBefore))
		})
	}
	for _, checksums := range needed {
		cleaned.Kept = slices.AppendSeq(cleaned.Kept, maps.Keys(checksums))
	}
	slices.Sort(cleaned.Kept)
	erased, failure := e.eraseEnv(ctx, picked, pick.DryRun)
	cleaned.Freed += erased
	return cleaned, cmp.Or(err, failure, e.remeasure(ctx, pick.Account))
}

// inputsOf gives the checksums of the applications' inputs, by account. An account is in unknown
// if one of its definitions is damaged, so that its list is incomplete.
func (e *Engine) inputsOf(ctx context.Context, apps []core.Application) (inputs map[market.Account]map[string]bool, unknown map[market.Account]bool, _ error) {
	inputs, unknown = map[market.Account]map[string]bool{}, map[market.Account]bool{}
	for _, app := range apps {
		if inputs[app.Account] == nil {
			inputs[app.Account] = map[string]bool{}
		}
		definition, err := e.definition(app.Definition)
		if api.Damage(err) != nil {
			e.Log.Warn().Err(err).Stringer("application", app.ID).Msg("the inputs of an application are not known")
			unknown[app.Account] = true
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		for input := range application.AllInputs(definition) {
			inputs[app.Account][input.Checksum] = true
		}
		for task, err := range e.Store.AddedTasks(ctx, store.AttemptQuery{Application: app.ID, Last: app.Total}) {
			if err != nil {
				return nil, nil, err
			}
			for _, input := range task.Inputs {
				inputs[app.Account][input.Checksum] = true
			}
		}
		if err := e.reusedUploads(definition, inputs[app.Account]); err != nil {
			return nil, nil, err
		}
	}
	return inputs, unknown, nil
}
