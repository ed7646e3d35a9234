package relay

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

var lyon = core.SiteID{Name: "lyon"}

func open(t *testing.T, r *Relay) wire.SessionID {
	session, err := r.Open("lab-a", core.RunningAttempt{Site: lyon, Tag: "a-1"}, api.SessionRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return wire.SessionID(session.ID)
}

// announced counts the sessions that a site with the lease is told of.
func announced(r *Relay, site core.SiteID) int {
	orders := wire.Orders{Leases: []wire.Order{{Tag: "a-1"}}}
	r.Announce(site, wire.Report{}, &orders)
	return len(orders.Leases[0].Sessions)
}

func TestOnlyItsAccountAndItsSiteReachASession(t *testing.T) {
	var r Relay
	id, nancy := open(t, &r), core.SiteID{Name: "nancy"}
	for _, line := range []channel.Line{r.ToTask("lab-b", id), r.ToUser(nancy, id)} {
		_, err := line.Await(t.Context(), 0)
		if !channel.IsClosed(err) || !channel.IsClosed(line.Put(t.Context(), api.SessionMessage{Version: 1})) {
			t.Errorf("another's line gives %v", err)
		}
	}
	r.Close("lab-b", id)
	if announced(&r, nancy) != 0 || announced(&r, lyon) != 1 {
		t.Error("the session is not announced to its site alone")
	}
	r.Close("lab-a", id)
	if announced(&r, lyon) != 0 {
		t.Error("a closed session is announced")
	}
}

func TestTheLastMessageOutlivesTheLease(t *testing.T) {
	var r Relay
	id := open(t, &r)
	for _, version := range []int64{2, 1} {
		_ = r.ToUser(lyon, id).Put(t.Context(), api.SessionMessage{Version: version})
	}
	r.Announce(lyon, wire.Report{}, &wire.Orders{})
	user := r.ToTask("lab-a", id)
	if message, err := user.Await(t.Context(), 0); message.Version != 2 || err != nil {
		t.Errorf("got %+v, %v", message, err)
	}
	if _, err := user.Await(t.Context(), 2); !channel.IsClosed(err) {
		t.Errorf("got %v", err)
	}
}

func TestASessionEndsOnceItsAttemptHasAndItsLeaseIsStopped(t *testing.T) {
	var r Relay
	open(t, &r)
	outcome := wire.Report{Leases: []wire.LeaseReport{{Tag: "a-1", Events: []wire.Event{{Kind: wire.EventFailed}}}}}
	for i, step := range []struct {
		report     wire.Report
		stop, open bool
	}{{stop: true, open: true}, {report: outcome, open: true}, {stop: true}} {
		orders := wire.Orders{Leases: []wire.Order{{Tag: "a-1", Stop: step.stop}}}
		r.Announce(lyon, step.report, &orders)
		if open := len(orders.Leases[0].Sessions) > 0; open != step.open {
			t.Errorf("at step %d it is open: %v", i, open)
		}
	}
}

func TestASessionEndsWhenItsUserIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Relay
		waiting, hungUp := open(t, &r), open(t, &r)
		open(t, &r) // Its user never comes.
		broken, hangUp := context.WithCancel(t.Context())
		hangUp()
		_, _ = r.ToTask("lab-a", hungUp).Await(broken, 0)
		began := time.Now()
		for _, step := range []struct {
			after time.Duration
			left  int
		}{{0, 3}, {hangUpTimeout, 2}, {api.SessionTimeout, 1}, {3 * api.SessionTimeout, 1}} {
			for time.Since(began) <= step.after {
				_, _ = r.ToTask("lab-a", waiting).Await(t.Context(), 0)
			}
			if got := announced(&r, lyon); got != step.left {
				t.Errorf("%d sessions after %v, want %d", got, step.after, step.left)
			}
		}
	})
}

func TestAnAccountHasOnlySoManySessions(t *testing.T) {
	var r Relay
	for range MaxSessions {
		open(t, &r)
	}
	_, refused := r.Open("lab-a", core.RunningAttempt{}, api.SessionRequest{})
	if _, err := r.Open("lab-b", core.RunningAttempt{}, api.SessionRequest{}); refused == nil || err != nil {
		t.Errorf("the full account gets %v, and another %v", refused, err)
	}
}
