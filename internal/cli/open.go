package cli

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
)

func openBroker(ctx context.Context, state string, buy bool, log zerolog.Logger) (openedBroker, error) {
	opened, err := broker.Open(ctx, broker.Options{State: state, Buy: buy, Log: log})
	switch {
	case errors.Is(err, broker.ErrOwned), errors.Is(err, statedir.ErrOtherStore):
		return nil, badInput(err)
	case err != nil:
		return nil, err
	}
	return opened, nil
}
