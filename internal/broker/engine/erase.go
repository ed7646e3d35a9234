package engine

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/units"
)

// eraseEnv takes the values of env, which may be secrets, out of all that is kept of some cleaned applications, and
// gives the space that this frees. Each step may be repeated, so the next cleaning completes one that was cut off.
// The caller holds e.cleaning.
func (e *Engine) eraseEnv(ctx context.Context, apps []core.Application, dryRun bool) (freed units.Bytes, _ error) {
	var erasures []core.Erasure
	for _, app := range apps {
		size, err := e.Store.EraseTaskData(ctx, app, dryRun)
		if err != nil {
			return 0, err
		}
		freed += size
		if dryRun {
			continue
		}
		erasure, err := e.copyWithoutEnv(app)
		if err != nil {
			return 0, err
		}
		if len(erasure.Definitions) > 0 {
			erasures = append(erasures, erasure)
		}
	}
	if dryRun {
		return freed, nil
	}
	if err := e.do(ctx, func(c *core.Core, _ time.Time) (err error) {
		for _, erasure := range erasures {
			err = cmp.Or(err, c.EraseEnv(erasure))
		}
		return err
	}); err != nil {
		return freed, err
	}
	// The copies take about as much as this frees, so it is not counted.
	err := e.removeUnnamedDefinitions(ctx)
	if err == nil && !e.Files.Pinned() && slices.ContainsFunc(apps, func(app core.Application) bool { return app.Open }) {
		err = e.Store.Purge(ctx)
	}
	return freed, err
}

// removeUnnamedDefinitions removes those that a cleaning or a retry has replaced, or that came with a refused request.
// The caller holds e.cleaning. While a backup is being made they stay, since its rows may still name them.
func (e *Engine) removeUnnamedDefinitions(ctx context.Context) error {
	named, err := ask(ctx, e, func(c *core.Core, _ time.Time) (map[string]bool, error) { return c.NamedDefinitions(), nil })
	if err == nil && !e.Files.Pinned() {
		_, err = e.Files.Definitions().Remove(func(file fs.FileInfo) bool { return !named[file.Name()] && e.isDefinition(file.Name()) }, false)
	}
	return err
}

// copyWithoutEnv stores a copy of each of an application's definitions that has an env. A damaged one is left as it is.
func (e *Engine) copyWithoutEnv(app core.Application) (core.Erasure, error) {
	erasure := core.Erasure{Application: app.ID, Definitions: map[string]string{}}
	for _, sum := range app.Definitions() {
		definition, err := e.definition(sum)
		if api.Damage(err) != nil {
			continue
		}
		if err != nil {
			return erasure, err
		}
		stages := definition.AllStages()
		if !slices.ContainsFunc(stages, hasEnv) {
			continue
		}
		// A retry cannot change an env, so these are the same for each definition.
		erasure.EnvHashes = nil
		for _, stage := range stages {
			erasure.EnvHashes = append(erasure.EnvHashes, identity.HashEnv(stage.Stage))
		}
		bare := *definition
		bare.Stage, bare.Stages = withoutEnv(bare.Stage), slices.Clone(bare.Stages)
		for i := range bare.Stages {
			bare.Stages[i].Stage = withoutEnv(bare.Stages[i].Stage)
		}
		if erasure.Definitions[sum], err = e.putDefinition(bare); err != nil {
			return erasure, err
		}
	}
	return erasure, nil
}

func hasEnv(stage api.NamedStage) bool {
	return len(stage.Env) > 0 || stage.Batch != nil && len(stage.Batch.Environment) > 0
}

func withoutEnv(stage api.Stage) api.Stage {
	stage.Env = nil
	if stage.Batch != nil {
		stage.Batch = new(*stage.Batch)
		stage.Batch.Environment = nil
	}
	return stage
}

// isDefinition tells a definition, which is a JSON object, from a list of reused results, which is kept beside them.
func (e *Engine) isDefinition(sum string) bool {
	file, err := e.Files.Definitions().Open(sum)
	if err != nil {
		return false
	}
	defer file.Close()
	var first [1]byte
	_, err = io.ReadFull(file, first[:])
	return err == nil && first[0] == '{'
}
