package cli

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
)

// openedBroker is the broker that a command talks to: the one at --broker, or that of the state folder.
type openedBroker interface {
	Client() *client.Client
	// Shared reports whether the broker is a `serve`, which keeps running after this process exits.
	Shared() bool
	// Pause stops the applications that only this command runs, and waits until their leases are settled.
	Pause(ctx context.Context) error
	Close() error
}

// opener opens the broker of a state folder.
type opener func(context.Context, localbroker.Options) (openedBroker, error)

// connection is what a command knows of its broker.
type connection struct {
	// kept is nil until the broker is first needed, and then stays open for all calls.
	kept   openedBroker
	shared bool
}

// keepOpen opens the broker, unless it is open, and keeps it so until closeBroker. buy says that an application is
// about to be submitted or resumed.
func (c *cli) keepOpen(ctx context.Context, buy bool) (err error) {
	if c.kept != nil {
		return nil
	}
	if c.settings.remote.urls == "" {
		c.kept, err = c.openLocal(ctx, buy)
		c.shared = err == nil && c.kept.Shared()
		return err
	}
	endpoint, err := c.settings.remote.endpoint()
	if err == nil {
		c.kept, c.shared = remoteBroker{client.New(client.Options(endpoint))}, true
	}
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

// callOnce calls the broker one time.
func callOnce[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (none Answer, _ error) {
	if err := c.keepOpen(ctx, false); err != nil {
		return none, err
	}
	return ask(c.kept.Client())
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
