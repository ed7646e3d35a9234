package worker

import (
	"context"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/worker/attempt"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// openSessions serves those sessions that are new. The feed lists a session again for as long as it is open,
// and a shell's command must run only once. Its caller holds mu.
func (s *shell) openSessions(sessions []wire.Session) {
	for _, session := range sessions {
		if s.sessions[session.ID] {
			continue
		}
		s.sessions[session.ID] = true
		var target *attempt.Attempt
		var cpus []int
		if at := slices.IndexFunc(s.slots, func(slot slot) bool { return slot.current != nil && slot.current.Ticket() == session.Ticket }); at >= 0 {
			target, cpus = s.slots[at].current, shareOf(s.cpus, at, len(s.slots))
		}
		go func() {
			pinThread(cpus)
			s.serveSession(session, target)
		}()
	}
}

// serveSession connects a user to an attempt, which is nil if it is over and forgotten.
func (s *shell) serveSession(session wire.Session, target *attempt.Attempt) {
	line, err := s.claim.OpenSession(session)
	if err != nil {
		return
	}
	// Nothing starts for a user who never learned that the session had opened.
	first, stopWaiting := context.WithTimeout(context.Background(), api.SessionTimeout)
	defer stopWaiting()
	if _, err := line.Await(first, 0); err != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var user channel.End
	go func() {
		defer stop()
		_ = user.Run(ctx, line) // Whatever the cause, the user is gone.
	}()
	target.Serve(ctx, session, &user)
}
