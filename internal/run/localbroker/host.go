package localbroker

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/instance"
)

// requestPoll is how often the broker looks whether another process asks for the state folder.
const requestPoll = 200 * time.Millisecond

// hostOptions are what a broker is started with.
type hostOptions struct {
	lock *statedir.Lock
	// first is the connection of the command that starts it.
	first               *net.UnixConn
	executable, version string
}

// host is the broker of a state folder, and its sessions.
type host struct {
	hostOptions
	store    *store.Store
	instance *instance.Instance
	listener net.Listener
	socket   string
	// anonymous attends what is submitted with no session, as by a script that calls the socket.
	anonymous engine.Attendant
	// stop makes the broker shut down.
	stop context.CancelFunc
	// settling counts the commands that are gone, and whose leases are being stopped.
	settling sync.WaitGroup
	// requests counts those under way, and requested says that one has come since the last look.
	requests  atomic.Int64
	requested atomic.Bool

	// leaving has sessions end one by one, so that the last one sees all that the others have started.
	leaving sync.Mutex

	mutex    sync.Mutex
	sessions map[string]*session
	// staying counts the sessions that have not begun to leave, and admitted all that there have been.
	staying, admitted int
	closing           bool
}

// serve runs a broker until nothing needs it, or ctx ends, and releases the folder. It leaves the connections
// of the remaining sessions open, and gives them: a command knows by their end that the broker is gone.
func serve(ctx context.Context, options hostOptions) (remaining []*net.UnixConn) {
	h := &host{hostOptions: options, sessions: map[string]*session{}}
	ctx, h.stop = context.WithCancel(ctx)
	defer h.stop()
	first := h.admit(options.first)
	if first == nil {
		_ = h.lock.Release()
		return nil
	}
	if err := h.start(ctx); err != nil {
		h.shutDown()
		first.finish(fromBroker{Welcome: &welcome{Failure: err.Error(), OtherStore: errors.Is(err, statedir.ErrOtherStore)}})
		return []*net.UnixConn{options.first}
	}
	go h.converse(first)
	go h.accept()
	h.watch(ctx)
	h.shutDown()
	for _, s := range h.allSessions() {
		s.finish(fromBroker{Last: true})
		remaining = append(remaining, s.channel.conn)
	}
	return remaining
}

func (h *host) start(ctx context.Context) (err error) {
	dir := h.lock.Dir()
	if h.store, err = dir.OpenStore(ctx, ""); err != nil {
		return err
	}
	log := zerolog.New(sessionLog{h})
	if h.instance, err = instance.Start(ctx, instance.Options{Dir: dir, Store: h.store, Executable: h.executable, Log: log}); err != nil {
		return err
	}
	if h.socket, err = h.instance.Listen(h.lock, h.withSessions(h.instance.API)); err != nil {
		return err
	}
	if h.listener, err = h.lock.Listen(statedir.SessionSocket); err != nil {
		return err
	}
	return h.lock.Announce(statedir.Owner{Socket: h.socket, Sessions: h.listener.Addr().String(), Version: h.version})
}

// shutDown closes whatever start has opened.
func (h *host) shutDown() {
	h.mutex.Lock()
	h.closing = true
	h.mutex.Unlock()
	// Commands wait for an owner that has no socket.
	_ = h.lock.Announce(statedir.Owner{})
	if h.listener != nil {
		h.listener.Close()
	}
	if h.instance != nil {
		h.instance.Close()
	}
	if h.store != nil {
		_ = h.store.Close() // All is committed.
	}
	_ = h.lock.Release() // It also ends with the process.
}

func (h *host) accept() {
	for {
		conn, err := h.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(requestPoll) // Too many files are open.
			continue
		}
		go func() {
			// An engine whose store has failed, as on a full disk, stays so. The command starts a new one.
			if h.instance.Engine.Health(context.Background()) != nil {
				h.stop()
				conn.Close()
			} else if s := h.admit(conn.(*net.UnixConn)); s != nil {
				h.converse(s)
			}
		}()
	}
}

// admit makes a session of a connection. It closes one that sends no hello, or comes too late.
func (h *host) admit(conn *net.UnixConn) *session {
	channel := newChannel[fromCommand, fromBroker](conn)
	message, err := channel.receive()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err != nil || message.Hello == nil || h.closing {
		conn.Close()
		return nil
	}
	s := newSession(channel, *message.Hello)
	h.sessions[s.id] = s
	h.staying, h.admitted = h.staying+1, h.admitted+1
	return s
}

// converse reads a session's messages until its connection ends.
func (h *host) converse(s *session) {
	s.post(outgoing{fromBroker: fromBroker{Welcome: &welcome{Session: s.id, Socket: h.socket}}})
	leave := sync.OnceFunc(func() { h.dismiss(s) })
	defer leave()
	for {
		message, err := s.channel.receive()
		if err != nil {
			return
		}
		s.heard(h.instance.Engine)
		s.sshEnded(message.SSHEnded)
		if message.Leaving {
			// The last command still reports the ends of its ssh processes.
			go leave()
		}
	}
}

// dismiss ends a session. After the last one the broker shuts down, unless an open application keeps it.
func (h *host) dismiss(s *session) {
	ctx := context.Background()
	s.gone.Store(true)
	s.endLogins()
	h.instance.Agents.Forget(s)
	stopped, _ := h.instance.Engine.Abandon(ctx, &s.attendant) // An engine that fails buys nothing either.
	h.leaving.Lock()
	lingers := h.lingers(ctx)
	h.mutex.Lock()
	if !h.closing {
		h.settling.Go(func() { _ = h.instance.Engine.AwaitSettlement(ctx, stopped) })
	}
	h.staying--
	h.closing = h.closing || h.staying == 0 && !lingers
	last := h.closing
	if !last {
		delete(h.sessions, s.id)
	}
	h.mutex.Unlock()
	h.leaving.Unlock()
	if last {
		_ = h.lock.Announce(statedir.Owner{})
		h.settling.Wait()
		h.stop()
		return
	}
	s.finish(fromBroker{})
	s.channel.conn.Close()
}

// closeIfUnused reports whether no command is left, and the open applications that kept the broker have come to rest.
func (h *host) closeIfUnused(ctx context.Context) bool {
	h.mutex.Lock()
	unused, admitted := h.staying == 0 && !h.closing, h.admitted
	h.mutex.Unlock()
	if !unused || h.lingers(ctx) {
		return false
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	// A command that came and went meanwhile may have added a task.
	h.closing = h.admitted == admitted
	return h.closing
}

// lingers reports whether an open application has leases that stand by, or tasks to cancel.
func (h *host) lingers(ctx context.Context) bool {
	lingers, _ := h.instance.Engine.Lingers(ctx) // An engine that fails runs no task either.
	return lingers
}

func (h *host) allSessions() []*session {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Collect(maps.Values(h.sessions))
}

// watch counts the sessions' heartbeats. It returns when ctx ends, or the folder is to go to another process.
func (h *host) watch(ctx context.Context) {
	beats, looks := time.Tick(heartbeatInterval), time.Tick(requestPoll)
	for askedBefore := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-beats:
			for _, s := range h.allSessions() {
				s.countBeat(h.instance.Engine)
			}
		case <-looks:
			if h.closeIfUnused(ctx) {
				h.settling.Wait()
				return
			}
			// One request may be left from a command that waited for this broker to start.
			asked, busy := h.lock.Dir().ReleaseRequested(), h.requested.Swap(false) || h.requests.Load() > 0
			if asked && askedBefore && !busy && !h.isNeeded(ctx) {
				return
			}
			askedBefore = asked
		}
	}
}

// isNeeded reports whether an application runs, or a command is about to start one. Commands that only look can
// do that at the folder's next owner.
func (h *host) isNeeded(ctx context.Context) bool {
	buying, _ := h.instance.Engine.Buying(ctx)
	return buying || h.lingers(ctx) || slices.ContainsFunc(h.allSessions(), func(s *session) bool { return s.hello.Buys })
}

// sessionLog sends each event of the broker's log to the commands whose level lets it through.
type sessionLog struct{ *host }

func (l sessionLog) Write(event []byte) (int, error) { return l.WriteLevel(zerolog.NoLevel, event) }

func (l sessionLog) WriteLevel(level zerolog.Level, event []byte) (int, error) {
	for _, s := range l.allSessions() {
		if level >= s.hello.LogLevel {
			s.post(outgoing{fromBroker: fromBroker{Log: slices.Clone(event)}})
		}
	}
	return len(event), nil
}
