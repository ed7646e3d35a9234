package cli

import (
	"context"
	"errors"

	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
)

func openBroker(ctx context.Context, options localbroker.Options) (openedBroker, error) {
	opened, err := localbroker.Open(ctx, options)
	switch {
	case errors.Is(err, statedir.ErrOwned), errors.Is(err, statedir.ErrOtherStore):
		return nil, badInput(err)
	case err != nil:
		return nil, err
	}
	return opened, nil
}

// openLocal opens the broker of the state folder.
func (c *cli) openLocal(ctx context.Context, buy bool) (openedBroker, error) {
	return c.open(ctx, localbroker.Options{
		State: c.settings.state, Buy: buy, Background: true, Version: thisVersion().Commit, Log: c.log,
		Notify: func(line string) { c.notef("%s", line) },
	})
}
