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

// How long a broker that is away is waited for.
const (
	// ownerPatience is enough for the owner of a state folder to leave.
	ownerPatience = 1500 * time.Millisecond
	// firstPatience is for a shared broker that has not answered yet: its address may be wrong.
	firstPatience = 5 * time.Second
	// refusalPatience is for a healthy broker that cannot serve: enough for agents to find it after a restart.
	refusalPatience = 15 * time.Second
	// sharedPatience is enough for a restart, or for a standby to take over.
	sharedPatience = 2 * time.Minute
)

// absence is a series of looks that the broker has not answered.
type absence struct {
	since time.Time
	looks int
	told  bool
	// healthy says that the broker was well before the latest look.
	healthy bool
}

// mayEnd takes note of a look that has failed, and reports whether another is worth it.
func (a *absence) mayEnd(ctx context.Context, c *cli, asked time.Time, err error) bool {
	// A look that worked for so long, as a large fetch does, has met a new absence.
	if a.looks == 0 || time.Since(asked) > sharedPatience {
		*a = absence{since: time.Now()}
	}
	a.looks++
	c.log.Debug().Err(err).Msg("the broker is away")
	length := time.Since(a.since)
	switch outage, isOutage := errors.AsType[*remote.Outage](err); {
	case !c.shared:
		return length < ownerPatience
	case isOutage && !outage.Heard:
		return max(length, time.Since(asked)) < firstPatience
	case !isOutage && length > refusalPatience:
		_, refused := errors.AsType[*api.Error](err)
		if refused && a.healthy {
			return false
		}
		_, unwell := c.held.Client().Health(ctx)
		a.healthy = unwell == nil
	case !a.told && length > time.Second:
		a.told = true
		c.notef("Waiting for the broker (%v).", err)
	}
	return length < sharedPatience
}

func (a *absence) pause() time.Duration {
	return min(time.Duration(a.looks)*100*time.Millisecond, time.Second)
}

func brokerLeft(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeUnavailable
	}
	if outage, ok := errors.AsType[*remote.Outage](err); ok {
		return outage.MayPass()
	}
	_, noAnswer := errors.AsType[*url.Error](err)
	_, cutOff := errors.AsType[*net.OpError](err)
	return noAnswer || cutOff || errors.Is(err, remote.ErrStalled) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
