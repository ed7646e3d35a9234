package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// ErrStalled is a request or a transfer that has stopped making progress.
var ErrStalled = errors.New("the connection has stalled")

// watchdog gives up requests that make no progress. A plain time limit would
// not do: a file may be of any size, and a large quote takes a while.
type watchdog struct {
	base            *http.Transport
	quiet, patience time.Duration
}

// wait is how long a request has been waiting for the other side.
type wait struct{ since atomic.Pointer[time.Time] }

func (w *wait) begin() { w.since.Store(new(time.Now())) }
func (w *wait) end()   { w.since.Store(nil) }

func (w *wait) length() time.Duration {
	if since := w.since.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// send takes over the request, and watches it until the answer's body is closed.
func (d *watchdog) send(request *http.Request, broker *url.URL) (*http.Response, error) {
	ctx, stop := context.WithCancelCause(request.Context())
	waiting := &wait{}
	waiting.begin()
	if request.Body != nil {
		request.Body = &outgoing{request.Body, waiting}
	}
	go func() { stop(d.watch(ctx, waiting, broker)) }()
	response, err := d.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		stop(nil)
		return nil, err
	}
	waiting.end()
	response.Body = &incoming{response.Body, waiting, stop}
	return response, nil
}

// watch returns when the request is over, or has stalled.
func (d *watchdog) watch(ctx context.Context, waiting *wait, broker *url.URL) error {
	for pause := d.quiet; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		switch length := waiting.length(); {
		case length < d.quiet:
			pause = d.quiet - length
		case length >= d.patience || !d.isAlive(ctx, broker) && waiting.length() >= length:
			return ErrStalled
		default:
			pause = min(d.quiet, d.patience-length)
		}
	}
}

func (d *watchdog) isAlive(ctx context.Context, broker *url.URL) bool {
	ctx, stop := context.WithTimeout(ctx, 2*d.quiet)
	defer stop()
	response, err := d.base.RoundTrip(healthRequest(ctx, broker))
	if err != nil {
		// One that refuses new connections may be shutting down, and still answer.
		return ctx.Err() == nil
	}
	response.Body.Close()
	return true
}

// outgoing is a request's body. Each read shows that the network has taken the one before.
type outgoing struct {
	io.ReadCloser
	waiting *wait
}

func (o *outgoing) Read(buffer []byte) (int, error) {
	o.waiting.end()
	defer o.waiting.begin()
	return o.ReadCloser.Read(buffer)
}

// incoming is an answer's body. The time between reads is the reader's own.
type incoming struct {
	io.ReadCloser
	waiting *wait
	stop    context.CancelCauseFunc
}

func (i *incoming) Read(buffer []byte) (int, error) {
	i.waiting.begin()
	defer i.waiting.end()
	return i.ReadCloser.Read(buffer)
}

func (i *incoming) Close() error {
	defer i.stop(nil)
	return i.ReadCloser.Close()
}
