package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// Resume continues an application, under any new limits. With retry, its failed tasks run again.
func (e *Engine) Resume(ctx context.Context, id core.ApplicationID, request api.Resumption, retry bool) (api.Status, error) {
	resumption, release, err := e.prepareResumption(ctx, id, request, retry, taskset.Set{})
	if err != nil {
		return api.Status{}, err
	}
	defer release()
	if retry {
		if resumption.Lost, err = e.lostResults(ctx, id); err != nil {
			return api.Status{}, err
		}
	}
	apply := func(c *core.Core, now time.Time) error {
		if err := e.addProgress(ctx, c, &resumption); err != nil {
			return err
		}
		if err := c.Resume(now, resumption); err != nil {
			return err
		}
		e.attendRequest(ctx, c, id)
		return nil
	}
	return e.change(context.WithoutCancel(ctx), id, &call{apply: apply, readsStore: true})
}

// prepareResumption checks a request, and stores any revised definition. The files that this names are kept from
// cleaning until release is called. named has the tasks of a retry by name.
func (e *Engine) prepareResumption(ctx context.Context, id core.ApplicationID, request api.Resumption, retry bool, named taskset.Set) (r core.Resumption, release func(), _ error) {
	r = core.Resumption{ID: id, Retry: retry, Amendment: request.Amendment, Grid: core.GridID(request.Grid), Out: request.Out}
	switch {
	case len(request.Out) > maxPath:
		return r, nil, invalid(fmt.Errorf("a path has at most %d bytes", maxPath))
	case request.Revision == (api.Revision{}):
		return r, func() {}, nil
	case !retry:
		return r, nil, invalid(errors.New("only a retry can change the memory, the walltime or the inputs"))
	}
	e.cleaning.RLock()
	if err := e.revise(ctx, request.Revision, named, &r); err != nil {
		e.cleaning.RUnlock()
		return r, nil, err
	}
	return r, func() {
		e.cleaning.RUnlock()
		// The definition that was replaced, or this one if it was refused, counts for no quota, and so must not pile up.
		if e.cleaning.TryLock() {
			defer e.cleaning.Unlock()
			_ = e.removeUnnamedDefinitions(context.WithoutCancel(ctx)) // The next cleaning tries again.
		}
	}, nil
}

// addProgress gives a resumption its Progress, if it needs one.
func (e *Engine) addProgress(ctx context.Context, c *core.Core, r *core.Resumption) (err error) {
	if record, needed := c.ToReplay(*r); needed {
		r.Progress, err = e.replay(ctx, record, len(r.Lost) > 0)
	}
	return err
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
func (e *Engine) revise(ctx context.Context, revision api.Revision, named taskset.Set, r *core.Resumption) error {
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
		retried := stage.Failed > 0 || app.Failed == 0 && stage.Done < stage.Total
		if named.Len() > 0 {
			retried = stage.Done < stage.Total && named.Intersect(taskset.Range(stage.Offset+1, stage.Offset+stage.Total)).Len() > 0
		}
		if retried {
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
	if err := e.claimRecords(ctx, app.Account, revised); err != nil {
		return err
	}
	r.Revises, r.InputsChanged = app.Definition, !application.SameInputs(*definition, revised)
	r.Revised, err = e.putDefinition(revised)
	return err
}

// Changes compares an application, as its user's files are now, with what a retry would run.
func (e *Engine) Changes(app core.Application, now api.Application) (api.Changes, error) {
	definition, err := e.definition(app.Definition)
	if err != nil {
		return api.Changes{}, err
	}
	return application.Compare(*definition, now), nil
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
