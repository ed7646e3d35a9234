package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// leaderCacheTime is how long after its last answer a broker is taken to lead still.
const leaderCacheTime = time.Second

// failover sends each request to the broker that answered last, and then to the others in turn.
type failover struct {
	brokers  []*url.URL
	watchdog *watchdog
	latest   atomic.Pointer[leader]
	heard    atomic.Bool
}

// leader is the broker to try first, and when it last answered.
type leader struct {
	index    int
	answered time.Time
}

func (f *failover) leader() leader {
	if latest := f.latest.Load(); latest != nil {
		return *latest
	}
	return leader{}
}

func (f *failover) RoundTrip(request *http.Request) (*http.Response, error) {
	_, repeatable := request.Header[repeatableHeader]
	rewinds := request.Body == nil || request.GetBody != nil
	if !repeatable || !rewinds {
		if err := f.findLeader(request.Context()); err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
	}
	outage, first := &Outage{}, f.leader().index
	for turn := range f.brokers {
		index := (first + turn) % len(f.brokers)
		response, sent, err := f.try(request, f.brokers[index])
		if err == nil || err == errStandby {
			f.heard.Store(true)
		}
		if err == nil {
			f.latest.Store(&leader{index, time.Now()})
			return response, nil
		}
		if errors.Is(request.Context().Err(), context.Canceled) {
			return nil, context.Cause(request.Context())
		}
		// A broker that was tried just before the request timed out may be fine, so it keeps its place.
		if turn == 0 || request.Context().Err() == nil {
			f.latest.Store(&leader{index: (index + 1) % len(f.brokers)})
		}
		outage.add(f.brokers[index], err)
		outage.MayHaveApplied = sent && !repeatable
		if outage.MayHaveApplied || !rewinds || request.Context().Err() != nil {
			break
		}
	}
	outage.Heard = f.heard.Load()
	return nil, outage
}

// findLeader checks which broker leads. A request that cannot be repeated must not go to one that hangs, or has just gone.
func (f *failover) findLeader(ctx context.Context) error {
	if time.Since(f.leader().answered) < leaderCacheTime {
		return nil
	}
	response, err := f.RoundTrip(healthRequest(ctx, &url.URL{}))
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxRefusalBytes)
	return response.Body.Close()
}

func healthRequest(ctx context.Context, broker *url.URL) *http.Request {
	address := *broker
	address.Path += "/v1/health"
	request := &http.Request{Method: http.MethodGet, URL: &address, Header: http.Header{repeatableHeader: nil}}
	return request.WithContext(ctx)
}

// try sends a request to one broker. With an error, sent says that the broker may have acted on it.
func (f *failover) try(original *http.Request, broker *url.URL) (_ *http.Response, sent bool, err error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request := original.Clone(httptrace.WithClientTrace(original.Context(), trace))
	request.Host = ""
	if request.URL, err = url.Parse(broker.String() + original.URL.RequestURI()); err != nil {
		return nil, false, err
	}
	if original.GetBody != nil {
		if request.Body, err = original.GetBody(); err != nil {
			return nil, false, err
		}
	}
	response, err := f.watchdog.send(request, broker)
	switch {
	case err != nil:
		return nil, connected.Load(), err
	case response.Header.Get(api.StandbyHeader) != "":
		response.Body.Close()
		return nil, false, errStandby
	case response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusGatewayTimeout:
		response.Body.Close()
		return nil, true, fmt.Errorf("a proxy answered %q", response.Status)
	}
	return response, true, nil
}
