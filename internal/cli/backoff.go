package cli

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// How long a command waits for a broker that does not answer.
const (
	// localWait is long enough to notice that the broker of a state folder has died. The next call starts another.
	localWait = 1500 * time.Millisecond
	// firstContactWait is for a shared broker that has never answered. It is short, because the address may be wrong.
	firstContactWait = 5 * time.Second
	// refusalWait is for a healthy broker that refuses a request. It is long enough for agents to reconnect after a
	// restart.
	refusalWait = 15 * time.Second
	// sharedWait is long enough for a shared broker to restart, or for a standby to take over.
	sharedWait = 2 * time.Minute
)

// backoff tracks a series of failed calls to the broker. It decides whether to try again, and when.
type backoff struct {
	since     time.Time
	failures  int
	announced bool
	// healthy says that the broker passed its health check before the latest call.
	healthy bool
}

// shouldRetry records a failed call, and reports whether another try is worthwhile.
func (b *backoff) shouldRetry(ctx context.Context, c *cli, asked time.Time, err error) bool {
	// A call that ran this long before it failed, such as a large fetch, starts a new series.
	if b.failures == 0 || time.Since(asked) > sharedWait {
		*b = backoff{since: time.Now()}
	}
	b.failures++
	c.log.Debug().Err(err).Msg("the broker is away")
	length := time.Since(b.since)
	switch outage, isOutage := errors.AsType[*remote.Outage](err); {
	case !c.shared:
		return length < localWait
	case isOutage && !outage.Heard:
		return max(length, time.Since(asked)) < firstContactWait
	case !isOutage && length > refusalWait:
		_, refused := errors.AsType[*api.Error](err)
		if refused && b.healthy {
			return false
		}
		_, healthErr := c.kept.Client().Health(ctx)
		b.healthy = healthErr == nil
	case !b.announced && length > time.Second:
		b.announced = true
		c.notef("Waiting for the broker (%v).", err)
	}
	return length < sharedWait
}

func (b *backoff) pause() time.Duration {
	return min(time.Duration(b.failures)*100*time.Millisecond, time.Second)
}

func isUnavailable(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeUnavailable
	}
	if outage, ok := errors.AsType[*remote.Outage](err); ok {
		return outage.IsTransient()
	}
	_, noAnswer := errors.AsType[*url.Error](err)
	_, cutOff := errors.AsType[*net.OpError](err)
	return noAnswer || cutOff || errors.Is(err, remote.ErrStalled) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
