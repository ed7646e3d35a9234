package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// awaitOffers returns once a grid's offers are fresh enough for a quote, or are no longer worth waiting for.
func (e *Engine) awaitOffers(ctx context.Context, grid core.GridID) error {
	const pause = 50 * time.Millisecond
	for {
		awaited, err := ask(ctx, e, func(c *core.Core, now time.Time) (bool, error) {
			return c.RequestOffers(now, grid, core.ToStart).After(now), nil
		})
		if !awaited {
			return err
		}
		time.Sleep(pause)
	}
}
