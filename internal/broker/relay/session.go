package relay

import (
	"context"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/monitor"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

const (
	// longestWait is short enough that no client takes a wait for a stall, and that none holds up a shutdown.
	longestWait = 2 * time.Second
	// hangUpTimeout is how long a user has to come back after breaking a connection, as a command that is killed does.
	hangUpTimeout = 5 * time.Second
)

// session holds the latest message of each end.
type session struct {
	wire.Session
	account market.Account
	site    core.SiteID
	tag     wire.Tag
	// expiry removes it. Each wait of its user puts that off.
	expiry *time.Timer
	// attemptOver says that its site has reported the attempt's outcome. The relay's mutex guards it.
	attemptOver bool

	monitor            monitor.Monitor
	fromUser, fromTask api.SessionMessage
	// ended says why no more messages will come.
	ended error
}

// endsIn reports whether a report has the outcome of the session's attempt.
func (s *session) endsIn(report wire.Report) bool {
	return slices.ContainsFunc(report.Leases, func(lease wire.LeaseReport) bool {
		return lease.Tag == s.tag && slices.ContainsFunc(lease.Events, func(event wire.Event) bool { return event.Ticket == s.Ticket && event.Kind != wire.EventStarted })
	})
}

func (s *session) end(reason error) { s.monitor.Change(func() { s.ended = reason }) }

// put succeeds even after the end, so that the sender goes on to take the last message that waits for it.
func (s *session) put(latest *api.SessionMessage, message api.SessionMessage) error {
	s.monitor.Change(func() {
		if message.Version > latest.Version {
			*latest = message
		}
	})
	return nil
}

func (s *session) await(ctx context.Context, latest *api.SessionMessage, after int64) (message api.SessionMessage, err error) {
	bounded, stop := context.WithTimeout(ctx, longestWait)
	defer stop()
	if s.monitor.When(bounded, func() bool { return latest.Version > after || s.ended != nil }, func() {
		if latest.Version > after {
			message = *latest
		} else {
			err = s.ended
		}
	}) != nil {
		return message, ctx.Err()
	}
	return message, err
}

// toTask is the user's side of a session.
type toTask struct{ *session }

func (s toTask) Put(_ context.Context, message api.SessionMessage) error {
	return s.put(&s.fromUser, message)
}

func (s toTask) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	s.expiry.Reset(api.SessionTimeout)
	message, err := s.await(ctx, &s.fromTask, after)
	if ctx.Err() != nil {
		s.expiry.Reset(hangUpTimeout)
	}
	return message, err
}

// toUser is the agent's side of a session.
type toUser struct{ *session }

func (s toUser) Put(_ context.Context, message api.SessionMessage) error {
	return s.put(&s.fromTask, message)
}

func (s toUser) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	return s.await(ctx, &s.fromUser, after)
}
