package cli

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// openedBroker is the broker of --broker, or that of a state folder: its owner, or one in this process.
type openedBroker interface {
	Client() *client.Client
	// Shared says that it is a `serve`, which goes on without this process.
	Shared() bool
	// Pause stops this process's leases, and waits until they are settled.
	Pause(ctx context.Context) error
	Close() error
}

// opener reaches the broker of a state folder. Only with buy may it buy leases.
type opener func(ctx context.Context, state string, buy bool, log zerolog.Logger) (openedBroker, error)

// connection is what a command knows of its broker.
type connection struct {
	// held stays open for all looks. With none, each look opens the broker anew.
	held   openedBroker
	shared bool
}

func (c *cli) connect(ctx context.Context, buy bool) (openedBroker, error) {
	if c.settings.remote.urls != "" {
		endpoint, err := c.settings.remote.endpoint()
		if err != nil {
			return nil, err
		}
		c.held, c.shared = remoteBroker{client.New(client.Options(endpoint))}, true
		return c.held, nil
	}
	opened, err := c.open(ctx, c.settings.state, buy, c.log)
	if err == nil && opened.Shared() {
		// Opened anew while `serve` restarts, the folder would seem to have nobody running it.
		c.held, c.shared = opened, true
	}
	return opened, err
}

// hold keeps the broker open until release.
func (c *cli) hold(ctx context.Context, buy bool) (err error) {
	c.held, err = c.connect(ctx, buy)
	return err
}

func (c *cli) release() error {
	held := c.held
	c.held = nil
	if held == nil {
		return nil
	}
	return held.Close()
}

// once asks the broker one time. Unless it is held, it is open only for the
// time of ask, because an open broker may keep a run from starting.
func once[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (answer Answer, err error) {
	opened := c.held
	if opened == nil {
		if opened, err = c.connect(ctx, false); err != nil {
			return answer, err
		}
	}
	answer, err = ask(opened.Client())
	if c.held == nil {
		err = errors.Join(err, opened.Close())
	}
	return answer, err
}

// look asks again while the broker is away, so ask must be safe to repeat.
func look[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (Answer, error) {
	for away := (absence{}); ; {
		asked := time.Now()
		answer, err := once(ctx, c, ask)
		if !brokerLeft(err) || ctx.Err() != nil || !away.mayEnd(ctx, c, asked, err) {
			return answer, err
		}
		if err := sleep(ctx, away.pause()); err != nil {
			return answer, err
		}
	}
}

// change sends a request that must not arrive twice, once the broker is there.
func change[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (answer Answer, _ error) {
	if _, err := c.lookAtCaller(ctx); err != nil {
		return answer, err
	}
	return once(ctx, c, ask)
}

func (c *cli) lookAtCaller(ctx context.Context) (api.Caller, error) {
	return look(ctx, c, func(broker *client.Client) (api.Caller, error) { return broker.Caller(ctx) })
}

func (c *cli) lookAtStatus(ctx context.Context, id string) (api.Status, error) {
	return look(ctx, c, func(broker *client.Client) (api.Status, error) { return broker.Status(ctx, id) })
}

func (c *cli) lookAtAll(ctx context.Context) ([]api.Status, error) {
	return look(ctx, c, func(broker *client.Client) ([]api.Status, error) {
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
