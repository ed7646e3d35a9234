package cli

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// openedBroker is the broker that a command talks to: the one at --broker, the process that owns the state folder,
// or a broker inside this process.
type openedBroker interface {
	Client() *client.Client
	// Shared reports whether the broker is a `serve`, which keeps running after this process exits.
	Shared() bool
	// Pause stops this process's leases, and waits until they are settled.
	Pause(ctx context.Context) error
	Close() error
}

// opener opens the broker of a state folder. The broker may buy leases only if buy is set.
type opener func(ctx context.Context, state string, buy bool, log zerolog.Logger) (openedBroker, error)

// connection is what a command knows of its broker.
type connection struct {
	// kept, if set, stays open for all calls. Otherwise each call opens the broker again.
	kept   openedBroker
	shared bool
}

func (c *cli) connect(ctx context.Context, buy bool) (openedBroker, error) {
	if c.settings.remote.urls != "" {
		endpoint, err := c.settings.remote.endpoint()
		if err != nil {
			return nil, err
		}
		c.kept, c.shared = remoteBroker{client.New(client.Options(endpoint))}, true
		return c.kept, nil
	}
	opened, err := c.open(ctx, c.settings.state, buy, c.log)
	if err == nil && opened.Shared() {
		// Keep the connection. If it were reopened while `serve` restarts, the state folder would seem to have no broker.
		c.kept, c.shared = opened, true
	}
	return opened, err
}

// keepOpen keeps the broker open until closeBroker.
func (c *cli) keepOpen(ctx context.Context, buy bool) (err error) {
	c.kept, err = c.connect(ctx, buy)
	return err
}

func (c *cli) closeBroker() error {
	kept := c.kept
	c.kept = nil
	if kept == nil {
		return nil
	}
	return kept.Close()
}

// callOnce calls the broker one time. Unless the broker is kept open, it is closed right after the call, because
// an open broker may keep a run from starting.
func callOnce[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (answer Answer, err error) {
	opened := c.kept
	if opened == nil {
		if opened, err = c.connect(ctx, false); err != nil {
			return answer, err
		}
	}
	answer, err = ask(opened.Client())
	if c.kept == nil {
		err = errors.Join(err, opened.Close())
	}
	return answer, err
}

// callWithRetry repeats the call while the broker is unavailable, so ask must be safe to repeat.
func callWithRetry[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (Answer, error) {
	for retries := (backoff{}); ; {
		asked := time.Now()
		answer, err := callOnce(ctx, c, ask)
		if !isUnavailable(err) || ctx.Err() != nil || !retries.shouldRetry(ctx, c, asked, err) {
			return answer, err
		}
		if err := sleep(ctx, retries.pause()); err != nil {
			return answer, err
		}
	}
}

// callAtMostOnce waits until the broker answers, and then sends a request that must not arrive twice.
func callAtMostOnce[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (answer Answer, _ error) {
	if _, err := c.getCaller(ctx); err != nil {
		return answer, err
	}
	return callOnce(ctx, c, ask)
}

func (c *cli) getCaller(ctx context.Context) (api.Caller, error) {
	return callWithRetry(ctx, c, func(broker *client.Client) (api.Caller, error) { return broker.Caller(ctx) })
}

func (c *cli) getStatus(ctx context.Context, id string) (api.Status, error) {
	return callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) { return broker.Status(ctx, id) })
}

func (c *cli) listApplications(ctx context.Context) ([]api.Status, error) {
	return callWithRetry(ctx, c, func(broker *client.Client) ([]api.Status, error) {
		all := []api.Status{}
		for status, err := range broker.Applications(ctx) {
			if err != nil {
				return nil, err
			}
			all = append(all, status)
		}
		return all, nil
	})
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
