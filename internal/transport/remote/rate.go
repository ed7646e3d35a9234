package remote

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/gridbroker/gridbroker/broker/api"
)

// longestRateWait is short, so that a watcher is not taken to be gone while it waits.
const longestRateWait = 2 * time.Second

// withinRate repeats a request while the broker refuses it for its rate. Such a refusal has done nothing, so any request may be repeated.
func withinRate[Answer any](ctx context.Context, send func() (Answer, error)) (Answer, error) {
	pauses := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longestRateWait}
	for {
		answer, err := send()
		if refusal, refused := errors.AsType[*api.Error](err); !refused || refusal.Code != api.CodeRateLimited {
			return answer, err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return answer, errors.Join(context.Cause(ctx), err)
		}
	}
}
