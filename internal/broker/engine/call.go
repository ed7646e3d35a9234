package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// call is a function that waits for the committer to apply it to the core.
type call struct {
	apply func(c *core.Core, now time.Time) error
	// readsStore says that the function reads the store, so all earlier changes must be committed first.
	readsStore bool
	// from is set for a site's report.
	from core.SiteID
	err  error
	done chan struct{}
}

var errClosed = &api.Error{Code: api.CodeUnavailable, Message: "the broker is shutting down"}

// do applies a function to the core. It returns once all that the function read or changed is stored,
// so no caller learns of a state that a crash could undo.
func (e *Engine) do(ctx context.Context, apply func(*core.Core, time.Time) error) error {
	return e.send(ctx, e.calls, &call{apply: apply})
}

// ask is like do, for a function that returns a value.
func ask[Answer any](ctx context.Context, e *Engine, question func(*core.Core, time.Time) (Answer, error)) (Answer, error) {
	var answer, none Answer
	if err := e.do(ctx, func(c *core.Core, now time.Time) (err error) {
		answer, err = question(c, now)
		return err
	}); err != nil {
		return none, err
	}
	return answer, nil
}

func (e *Engine) send(ctx context.Context, queue chan<- *call, c *call) error {
	c.done = make(chan struct{})
	select {
	case queue <- c:
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errClosed
	}
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errClosed
	}
}
