package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// awaitOffers returns once a grid's offers are fresh enough for a quote, or are no longer worth waiting for.
func (e *Engine) awaitOffers(ctx context.Context, grid core.GridID) error {
	return e.await(ctx, func(c *core.Core, now time.Time) bool { return c.RequestOffers(now, grid, core.ToStart).After(now) })
}

// awaitAnswers returns once the sites have said whether they have what a submission needs, or are no longer worth waiting for.
func (e *Engine) awaitAnswers(ctx context.Context, s *core.Submission) error {
	return e.await(ctx, func(c *core.Core, now time.Time) bool { return c.AskSites(now, s) })
}

func (e *Engine) await(ctx context.Context, waits func(*core.Core, time.Time) bool) error {
	const pause = 50 * time.Millisecond
	for {
		awaited, err := ask(ctx, e, func(c *core.Core, now time.Time) (bool, error) { return waits(c, now), nil })
		if !awaited {
			return err
		}
		time.Sleep(pause)
	}
}
