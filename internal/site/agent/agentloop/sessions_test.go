package agentloop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// shellBroker orders a shell in the first task of each lease that has started it, whatever the site allows.
type shellBroker struct {
	*broker
	script string
	// end is how that has ended.
	end *api.SessionEnd
}

func (b *shellBroker) Exchange(ctx context.Context, report wire.Report) (wire.Orders, error) {
	orders, err := b.broker.Exchange(ctx, report)
	for i, order := range orders.Leases {
		if order.Stored > 0 {
			shell := &api.ShellRequest{Command: []string{"sh", "-c", b.script}}
			orders.Leases[i].Sessions = []wire.Session{{ID: "s1", Ticket: 1, SessionRequest: api.SessionRequest{Shell: shell}}}
		}
	}
	return orders, err
}

func (b *shellBroker) Session(wire.SessionID) channel.Line { return b }

func (b *shellBroker) Put(_ context.Context, message api.SessionMessage) error {
	for _, frame := range message.Frames {
		b.with(func() { b.end = frame.End })
	}
	return nil
}

func (b *shellBroker) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	if after > 0 {
		<-ctx.Done()
	}
	return api.SessionMessage{Version: 1}, ctx.Err()
}

func TestTheAgentEnforcesABanOnShells(t *testing.T) {
	t.Parallel()
	for _, banned := range []bool{false, true} {
		s := newSite(t)
		b := &shellBroker{broker: s.broker, script: "echo once >>" + s.shared + "/shell"}
		s.options.Link, s.options.Site.NoShells = b, banned
		s.startAgent()
		l := s.buy(1, gated)
		s.until("the shell ends", func() bool { return b.end != nil })
		s.openGate()
		s.wantSuccess(l)
		s.with(func() {
			if ran := s.words("shell"); strings.Contains(b.end.Failure, "forbids shells") != banned || (len(ran) == 1) == banned {
				t.Errorf("with a ban %v, the shell wrote %v and ended as %+v", banned, ran, b.end)
			}
		})
		if banned {
			s.wantEnd(s.buy(1, "", func(terms *wire.Terms) { terms.Program.Interactive = true }), wire.EndRefused, "forbids shells")
		}
	}
}
