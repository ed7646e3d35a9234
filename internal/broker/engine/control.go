package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// Resume continues an application, under any new limits. With retry, its failed tasks run again.
func (e *Engine) Resume(ctx context.Context, id core.ApplicationID, request api.Resumption, retry bool) (api.Status, error) {
	if len(request.Out) > maxPath {
		return api.Status{}, invalid(fmt.Errorf("a path has at most %d bytes", maxPath))
	}
	resumption := core.Resumption{ID: id, Retry: retry, Amendment: request.Amendment, Grid: core.GridID(request.Grid), Out: request.Out}
	if request.Revision != (api.Revision{}) {
		if !retry {
			return api.Status{}, invalid(errors.New("only a retry can change the memory, the walltime or the inputs"))
		}
		e.cleaning.RLock()
		defer e.cleaning.RUnlock()
		if err := e.revise(ctx, request.Revision, &resumption); err != nil {
			return api.Status{}, err
		}
	}
	if retry {
		var err error
		if resumption.Lost, err = e.lostResults(ctx, id); err != nil {
			return api.Status{}, err
		}
	}
	apply := func(c *core.Core, now time.Time) (err error) {
		if record, needed := c.ToReplay(resumption); needed {
			if resumption.Progress, err = e.replay(ctx, record, len(resumption.Lost) > 0); err != nil {
				return err
			}
		}
		if err := c.Resume(now, resumption); err != nil {
			return err
		}
		e.attendRequest(ctx, c, id)
		return nil
	}
	return e.change(context.WithoutCancel(ctx), id, &call{apply: apply, readsStore: true})
}

// replay reads the progress of an application from the store.
func (e *Engine) replay(ctx context.Context, record core.Application, reopening bool) (*core.Progress, error) {
	source, err := e.loadStageSource(ctx, record)
	if err != nil {
		return nil, err
	}
	source.Reopening = reopening
	return core.Replay(record, source)
}

// revise stores the changed definition that a retry will run, and puts its checksum in the resumption.
func (e *Engine) revise(ctx context.Context, revision api.Revision, r *core.Resumption) error {
	app, err := e.Record(ctx, r.ID)
	if err != nil {
		return err
	}
	definition, err := e.definition(app.Definition)
	if err != nil {
		return err
	}
	var places []int
	for i, stage := range app.Stages {
		if stage.Failed > 0 || app.Failed == 0 && stage.Done < stage.Total {
			places = append(places, i)
		}
	}
	revised, err := application.Revise(*definition, revision, places)
	if err != nil {
		return invalid(err)
	}
	if err := e.checkUploaded(app.Account, &revised); err != nil && !app.Cleaned {
		return err
	}
	r.Revises, r.InputsChanged = app.Definition, !application.SameInputs(*definition, revised)
	r.Revised, err = e.Files.Definitions().Make(func(w io.Writer) error { return json.NewEncoder(w).Encode(revised) })
	return err
}

// Cancel ends an application.
func (e *Engine) Cancel(ctx context.Context, id core.ApplicationID) (api.Status, error) {
	return e.change(ctx, id, &call{apply: func(c *core.Core, now time.Time) error { return c.Cancel(now, id) }})
}

// Amend changes an application's budget or deadline.
func (e *Engine) Amend(ctx context.Context, id core.ApplicationID, change api.Amendment) (api.Status, error) {
	return e.change(ctx, id, &call{apply: func(c *core.Core, now time.Time) error { return c.Amend(now, id, change) }})
}

func (e *Engine) change(ctx context.Context, id core.ApplicationID, c *call) (api.Status, error) {
	if err := e.send(ctx, e.calls, c); err != nil {
		return api.Status{}, err
	}
	return e.Status(ctx, id)
}
