package agentloop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// relaySessions starts to relay the new sessions of some orders. It takes out those that the site does not
// serve, so that no worker hears of them.
func (s *shell) relaySessions(orders *wire.Orders) {
	for i := range orders.Leases {
		order := &orders.Leases[i]
		order.Sessions = slices.DeleteFunc(order.Sessions, func(session wire.Session) bool {
			err := s.relay(order.Tag, session)
			if err != nil {
				s.refuse(session.ID, err)
			}
			return err != nil
		})
	}
}

// relay passes a session's messages between the broker and the spool, unless that is under way.
func (s *shell) relay(tag wire.Tag, session wire.Session) error {
	if _, relayed := s.sessions.Load(session.ID); relayed {
		return nil
	}
	if session.Shell != nil && s.Site.NoShells {
		return errors.New("it forbids shells")
	}
	folder := s.folders.of(tag)
	if folder == nil {
		return errRemoved
	}
	files, err := folder.OpenSession(session)
	if err != nil {
		return err
	}
	s.sessions.Store(session.ID, nil)
	go func() {
		defer s.sessions.Delete(session.ID)
		// If it is the agent that stops, the files stay, and the next agent goes on with them.
		if channel.IsClosed(channel.Join(folder.transfers, s.Link.Session(session.ID), files)) {
			files.Remove()
		}
	}()
	return nil
}

// refuse answers a session in its worker's place. If the answer is lost, the next orders bring the session again.
func (s *shell) refuse(id wire.SessionID, reason error) {
	end := api.Frame{End: &api.SessionEnd{Failure: fmt.Sprintf("site %s cannot serve it: %v", s.Site.Name, reason)}}
	go func() {
		ctx, stop := context.WithTimeout(context.Background(), exchangeTimeout)
		defer stop()
		_ = s.Link.Session(id).Put(ctx, api.SessionMessage{Version: 1, Frames: []api.Frame{end}})
	}()
}
