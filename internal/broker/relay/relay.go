package relay

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// MaxSessions is how many sessions an account may have open. Each holds at most two messages.
const MaxSessions = 64

// Relay holds the open sessions. It is safe for concurrent use, and the zero value is ready.
type Relay struct {
	mu sync.Mutex
	// sessions is in order of age.
	sessions []*session
}

// Open opens a session for an account. It ends when its user closes it or falls silent.
func (r *Relay) Open(account market.Account, target core.RunningAttempt, request api.SessionRequest) (api.Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := 0
	for _, other := range r.sessions {
		if other.account == account {
			own++
		}
	}
	if own >= MaxSessions {
		return api.Session{}, &api.Error{Code: api.CodeTooLarge, Message: fmt.Sprintf("account %s has the limit of %d shells and followed tasks open; leave one of them first", account, MaxSessions)}
	}
	s := &session{
		Session: wire.Session{ID: wire.SessionID(strings.ToLower(rand.Text())), Ticket: target.Ticket, SessionRequest: request},
		account: account, site: target.Site, tag: target.Tag,
	}
	s.expiry = time.AfterFunc(api.SessionTimeout, func() { r.remove(s) })
	r.sessions = append(r.sessions, s)
	return api.Session{ID: string(s.ID), Attempt: target.Attempt, Lease: fmt.Sprint(target.Lease), Site: target.Site.Name, Cluster: target.Cluster}, nil
}

// Close ends a session of an account, if it is open.
func (r *Relay) Close(account market.Account, id wire.SessionID) {
	if s := r.find(id); s != nil && s.account == account {
		r.remove(s)
	}
}

func (r *Relay) remove(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions = slices.DeleteFunc(r.sessions, func(other *session) bool { return other == s })
	s.end(channel.ErrUnknown)
}

func (r *Relay) find(id wire.SessionID) *session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at := slices.IndexFunc(r.sessions, func(s *session) bool { return s.ID == id }); at >= 0 {
		return r.sessions[at]
	}
	return nil
}

// ToTask gives the line by which the account that opened a session reaches its task.
func (r *Relay) ToTask(account market.Account, id wire.SessionID) channel.Line {
	if s := r.find(id); s != nil && s.account == account {
		return toTask{s}
	}
	return channel.Nowhere{}
}

// ToUser gives the line by which the site of a session reaches its user.
func (r *Relay) ToUser(site core.SiteID, id wire.SessionID) channel.Line {
	if s := r.find(id); s != nil && s.site == site {
		return toUser{s}
	}
	return channel.Nowhere{}
}

// Announce adds a site's sessions to the orders that answer its report, and ends those whose worker has no more to say.
func (r *Relay) Announce(site core.SiteID, report wire.Report, orders *wire.Orders) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.site != site {
			continue
		}
		s.attemptOver = s.attemptOver || s.endsIn(report)
		switch at := slices.IndexFunc(orders.Leases, func(order wire.Order) bool { return order.Tag == s.tag }); {
		case s.attemptOver && (at < 0 || orders.Leases[at].Stop):
			// Its worker leaves at once, but a batch manager may take long to confirm that.
			s.end(channel.Closed("the task has ended"))
		case at < 0:
			s.end(channel.Closed("the task's lease has ended"))
		default:
			orders.Leases[at].Sessions = append(orders.Leases[at].Sessions, s.Session)
		}
	}
}
