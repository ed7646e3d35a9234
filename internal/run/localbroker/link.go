package localbroker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

const (
	brokerURL = "http://broker"
	// A command gives up on a broker that has died mostCrashes times within crashWindow.
	mostCrashes, crashWindow = 10, time.Minute
	// shutdownTimeout is more than a broker takes to stop its agents.
	shutdownTimeout = 20 * time.Second
	retryPause      = 10 * time.Millisecond
)

// Options say which broker to open, and what for.
type Options struct {
	// State is the state folder. It is made if it is not there.
	State string
	// Buy says that the caller is about to submit or resume an application.
	Buy bool
	// Background starts a broker that is needed as a process of its own, from this program, which must hand the
	// arguments after [Command] to [Main]. Otherwise it runs in this process, until Close.
	Background bool
	// Executable is the program that the leases of a broker in this process run. Empty is this one.
	Executable string
	// Version tells this program from other builds. Notify, if set, is told when the broker is of another.
	Version string
	Notify  func(line string)
	Log     zerolog.Logger
}

// Link is a command's connection to the broker of a state folder. It is safe for concurrent use.
type Link struct {
	options   Options
	dir       statedir.Dir
	transport *http.Transport
	// ctx ends at Close.
	ctx    context.Context
	cancel context.CancelFunc
	owner  atomic.Pointer[statedir.Owner]

	mutex sync.Mutex
	// visit is nil with an owner that has no sessions: `serve`, or a run of an older version.
	visit *visit
	// attends has the applications that this command runs. takenUp says that the present broker knows them.
	attends []core.ApplicationID
	takenUp bool
	crashes []time.Time
}

// Open connects to the broker of a state folder, and starts one if there is none.
func Open(ctx context.Context, options Options) (*Link, error) {
	dir, err := statedir.Prepare(options.State)
	if err != nil {
		return nil, err
	}
	l := &Link{options: options, dir: dir}
	l.ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", l.owner.Load().Socket)
	}}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.connect(ctx); err != nil {
		l.cancel()
		return nil, err
	}
	return l, nil
}

// connect finds the folder's owner or becomes it, and begins a session. The caller holds the mutex.
func (l *Link) connect(ctx context.Context) error {
	for {
		err := l.tryConnect(ctx)
		if !errors.Is(err, errTurnedAway) {
			return err
		}
		time.Sleep(retryPause)
	}
}

func (l *Link) tryConnect(ctx context.Context) error {
	lock, owner, err := l.dir.Acquire(ctx)
	isOtherBuild := func() bool {
		return err == nil && lock == nil && l.options.Buy && !owner.Serving &&
			owner.Version != l.options.Version && owner.Version != "" && l.options.Version != ""
	}
	if isOtherBuild() {
		lock, owner, err = l.dir.Request(ctx)
	}
	var started startedBroker
	var conn *net.UnixConn
	switch {
	case err != nil:
		return err
	case lock != nil:
		if started, err = startBroker(lock, l.options); err != nil {
			return err
		}
		conn = started.conn
	case owner.Sessions != "":
		if conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: owner.Sessions}); err != nil {
			return errTurnedAway
		}
	case l.options.Buy && !owner.Serving:
		return owner.Refusal(l.dir)
	default:
		l.visit = nil
		l.owner.Store(&owner)
		return nil
	}
	v, err := beginVisit(ctx, conn, started, l.options)
	if errors.Is(err, errTurnedAway) && lock != nil {
		if crashLoop := l.noteCrash(); crashLoop != nil {
			return crashLoop
		}
	}
	if err != nil {
		return err
	}
	if isOtherBuild() && l.options.Notify != nil {
		l.options.Notify("Note: this run shares the broker of other runs, which another version of gridbroker has started. This version takes over once they have all ended.")
	}
	l.visit, l.takenUp = v, len(l.attends) == 0
	l.owner.Store(&statedir.Owner{Socket: v.Socket})
	go l.outlive(v)
	return nil
}

func (l *Link) noteCrash() error {
	l.crashes = append(slices.DeleteFunc(l.crashes, func(at time.Time) bool { return time.Since(at) > crashWindow }), time.Now())
	if len(l.crashes) >= mostCrashes {
		return fmt.Errorf("the broker of %s keeps dying; %s may say why", l.dir, l.dir.CrashLog())
	}
	return nil
}

// outlive takes this command's applications up again when their broker ends, even if no request comes.
func (l *Link) outlive(v *visit) {
	<-v.ended
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.visit == v && len(l.attends) > 0 {
		_ = l.repair(l.ctx) // The next request tries again, and reports the error.
	}
}

// repair sees that there is a broker, and that it runs this command's applications. The caller holds the mutex.
func (l *Link) repair(ctx context.Context) error {
	if l.ctx.Err() != nil {
		return net.ErrClosed
	}
	// `serve` may be restarting, and no other broker must take its place.
	if l.visit == nil && !l.Shared() && !l.owner.Load().Answers() {
		if err := l.connect(ctx); err != nil {
			return err
		}
	}
	if l.visit != nil && l.visit.isOver() {
		if !l.visit.last {
			if err := l.noteCrash(); err != nil {
				return err
			}
		}
		l.transport.CloseIdleConnections()
		if err := l.connect(ctx); err != nil {
			return err
		}
	}
	if l.visit == nil || l.takenUp {
		return nil
	}
	err := l.callSession(ctx, l.visit, attendPath, l.attends)
	l.takenUp = err == nil
	return err
}

// sessionTransport sends requests in the name of a session.
type sessionTransport struct {
	http.RoundTripper
	visit *visit
}

func (t sessionTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.visit != nil {
		request = request.Clone(request.Context())
		request.Header.Set(sessionHeader, t.visit.Session)
	}
	response, err := t.RoundTripper.RoundTrip(request)
	if failure, is := errors.AsType[*net.OpError](err); is && failure.Op == "dial" && t.visit != nil {
		// The broker is shutting down. No try can succeed until it is gone.
		select {
		case <-t.visit.ended:
		case <-request.Context().Done():
		case <-time.After(shutdownTimeout):
		}
	}
	return response, err
}

func (l *Link) callSession(ctx context.Context, v *visit, path string, ids []core.ApplicationID) error {
	endpoint := remote.Endpoint{URL: brokerURL, HTTP: &http.Client{Transport: sessionTransport{l.transport, v}}}
	_, err := remote.Call[struct{}](ctx, endpoint, remote.Request{Method: http.MethodPost, Path: path, Document: ids})
	return err
}

func (l *Link) currentVisit(ctx context.Context) (*visit, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.repair(ctx)
	return l.visit, err
}

// RoundTrip sends a request to the broker, after starting another if that has died.
func (l *Link) RoundTrip(request *http.Request) (*http.Response, error) {
	v, err := l.currentVisit(request.Context())
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	response, err := sessionTransport{l.transport, v}.RoundTrip(request)
	if err != nil || response.StatusCode >= http.StatusBadRequest {
		return response, err
	}
	if id, err := strconv.ParseInt(response.Header.Get(attendsHeader), 10, 64); err == nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if !slices.Contains(l.attends, core.ApplicationID(id)) {
			l.attends = append(l.attends, core.ApplicationID(id))
		}
		l.takenUp = l.takenUp && l.visit == v
	}
	return response, nil
}

// Client speaks to the broker until Close.
func (l *Link) Client() *client.Client {
	return client.New(client.Options{URL: brokerURL, HTTP: &http.Client{Transport: l}})
}

// Shared reports whether the broker is `gridbroker serve`, whose applications need no command.
func (l *Link) Shared() bool { return l.owner.Load().Serving }

// Pause stops the applications that were submitted or resumed through this link, unless another command runs them
// too, and waits until their leases are settled.
func (l *Link) Pause(ctx context.Context) error {
	for {
		v, err := l.currentVisit(ctx)
		if err != nil || v == nil {
			return err
		}
		if err = l.callSession(ctx, v, pausePath, nil); err == nil {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.attends = nil
			return nil
		}
		select {
		case <-v.ended: // The next broker does it.
		case <-time.After(heartbeatInterval):
			return err
		}
	}
}

// Close ends the link. Applications that it has not paused are treated as those of a command that was killed.
func (l *Link) Close() error {
	l.cancel()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.transport.CloseIdleConnections()
	if l.visit != nil {
		l.visit.leave()
		l.visit = nil
	}
	return nil
}
