package cli

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// openedBroker is the broker of a state folder: its owner, or one in this process.
type openedBroker interface {
	Client() *client.Client
	// Pause stops this process's leases, and waits until they are settled.
	Pause(ctx context.Context) error
	Close() error
}

// opener reaches a broker. Only with buy may it buy leases.
type opener func(ctx context.Context, state string, buy bool, log zerolog.Logger) (openedBroker, error)

const (
	mostLooks = 6
	lookAgain = 100 * time.Millisecond
)

// look opens the broker only for the time of ask, because an open broker may
// keep a run from starting. If the folder's owner leaves meanwhile, it asks
// again, so ask must be safe to repeat.
func look[Answer any](ctx context.Context, c *cli, ask func(*client.Client) (Answer, error)) (Answer, error) {
	for looks := 1; ; looks++ {
		var answer Answer
		opened, err := c.open(ctx, c.settings.state, false, c.log)
		if err == nil {
			answer, err = ask(opened.Client())
			err = errors.Join(err, opened.Close())
		}
		if looks == mostLooks || !brokerLeft(err) {
			return answer, err
		}
		c.log.Debug().Err(err).Msg("the broker left; asking again")
		if err := sleep(ctx, time.Duration(looks)*lookAgain); err != nil {
			return answer, err
		}
	}
}

func brokerLeft(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeUnavailable
	}
	_, noAnswer := errors.AsType[*url.Error](err)
	_, cutOff := errors.AsType[*net.OpError](err)
	return noAnswer || cutOff || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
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
