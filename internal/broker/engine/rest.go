package engine

import (
	"context"
	"maps"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// restWaits has a channel for each request that waits for an application to come to rest. Only the committer touches it.
type restWaits map[chan struct{}]restWait

type restWait struct {
	id    core.ApplicationID
	until time.Time
}

// AwaitRest returns when an application is at rest, or after the longest wait.
func (e *Engine) AwaitRest(ctx context.Context, id core.ApplicationID, longest time.Duration) error {
	rested, late := make(chan struct{}), time.After(longest)
	if err := e.do(ctx, func(_ *core.Core, now time.Time) error {
		e.restWaits[rested] = restWait{id, now.Add(longest)}
		return nil
	}); err != nil {
		return err
	}
	select {
	case <-rested:
	case <-late:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// wake follows each commit, and ends the waits that are over. c is nil if the commit failed, which ends them all.
func (waits restWaits) wake(c *core.Core, now time.Time) {
	maps.DeleteFunc(waits, func(rested chan struct{}, wait restWait) bool {
		over := c == nil || now.After(wait.until) || c.AtRest(wait.id)
		if over {
			close(rested)
		}
		return over
	})
}
