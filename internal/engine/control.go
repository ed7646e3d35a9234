package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
)

// Resume goes on with an application, and with retry runs its failed tasks again.
func (e *Engine) Resume(ctx context.Context, id core.ApplicationID, request api.Resumption, retry bool) (api.Status, error) {
	if len(request.Out) > maxPath {
		return api.Status{}, invalid(fmt.Errorf("a path has at most %d bytes", maxPath))
	}
	resumption := core.Resumption{
		ID: id, Retry: retry, Grid: core.GridID(request.Grid), Out: request.Out,
		Load: func(app core.Application) (core.Work, error) { return e.loadWork(ctx, app) },
	}
	apply := func(c *core.Core, now time.Time) error { return c.Resume(now, resumption) }
	return e.change(ctx, id, &call{apply: apply, readsStore: true})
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

// Pause stops the applications that this process buys for, and waits until their leases are settled.
func (e *Engine) Pause(ctx context.Context) error {
	paused, err := ask(ctx, e, func(c *core.Core, _ time.Time) ([]core.ApplicationID, error) { return c.Pause(), nil })
	for err == nil && len(paused) > 0 {
		var status api.Status
		if status, err = e.Status(ctx, paused[0]); status.OpenLeases == 0 {
			paused = paused[1:]
			continue
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return err
}
