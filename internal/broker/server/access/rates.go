package access

import (
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Kind is a kind of request. Each has a rate of its own, so that a flood of one does not hold up the other.
type Kind int

const (
	Ordinary Kind = iota
	// Frequent requests come once for each file, each waiting task or each keystroke.
	Frequent
)

// limit allows a burst, and then a steady rate.
type limit struct {
	perSecond rate.Limit
	burst     int
}

var (
	requestLimits = [...]limit{Ordinary: {500, 5_000}, Frequent: {5_000, 100_000}}
	loginLimit    = limit{1, 100}
)

// mostSenders bounds the memory that strangers can take by failing from many addresses.
const mostSenders = 10_000

// Rates limits the requests of each account, and the failed logins of each sender. The zero value is ready.
type Rates struct {
	requests [len(requestLimits)]buckets[string]
	logins   buckets[netip.Prefix]
}

// Request counts a request, or refuses it. Admins and sites are trusted, and have no limit.
func (r *Rates) Request(now time.Time, caller api.Caller, kind Kind) error {
	l := requestLimits[kind]
	if caller.Role != api.RoleAccount || r.requests[kind].take(now, caller.Name, l) {
		return nil
	}
	return &api.Error{Code: api.CodeRateLimited, Message: fmt.Sprintf(
		"the account %s is past its limit of %g such requests a second; nothing was done, so send it again in a moment", caller.Name, l.perSecond)}
}

// FailedLogin counts an unknown token from an address, and gives a refusal if there have been too many.
// A valid token is never counted or refused, so nobody can lock its holder out.
func (r *Rates) FailedLogin(now time.Time, address string) error {
	if r.logins.take(now, senderOf(address), loginLimit) {
		return nil
	}
	return &api.Error{Code: api.CodeTooManyLogins, Message: fmt.Sprintf(
		"this broker did not issue that token, and the limit of %g failed logins a minute has been passed; a valid token still works", 60*loginLimit.perSecond)}
}

// senderOf gives an IPv4 address, or the IPv6 network that one host may have to itself. What has neither, as the dashboard, is one sender.
func senderOf(address string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(address)
	host := peer.Addr().Unmap()
	sender, _ := host.Prefix(min(host.BitLen(), 64))
	return sender
}

// buckets has a token bucket for each key.
type buckets[Key comparable] struct {
	mu    sync.Mutex
	byKey map[Key]*rate.Limiter
}

func (b *buckets[Key]) take(now time.Time, key Key, l limit) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey[key] == nil {
		if b.byKey == nil || len(b.byKey) >= mostSenders {
			b.byKey = map[Key]*rate.Limiter{}
		}
		b.byKey[key] = rate.NewLimiter(l.perSecond, l.burst)
	}
	return b.byKey[key].AllowN(now, 1)
}
