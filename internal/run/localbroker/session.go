package localbroker

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// outboxSize bounds the messages that wait for a command that is stopped. The log may fill half of it.
const outboxSize = 512

// session is a command, as the broker sees it. It is the [localagents.Terminal] of that command's requests.
type session struct {
	id      string
	hello   hello
	channel *channel[fromCommand, fromBroker]
	outbox  chan outgoing
	// flushed is closed when nothing more can be sent.
	flushed   chan struct{}
	attendant engine.Attendant
	gone      atomic.Bool
	// The lock is that of an [overssh.Terminal].
	sync.Mutex

	// presence guards missed and the changes of silent, and orders the engine's calls that follow from them.
	presence sync.Mutex
	missed   int
	silent   atomic.Bool

	sshMutex sync.Mutex
	lastSSH  sshID
	ssh      map[sshID]*remoteSSH
}

// outgoing is a message, with the files to send and then close. One that is final ends the sending.
type outgoing struct {
	fromBroker
	files []*os.File
	final bool
}

func newSession(channel *channel[fromCommand, fromBroker], hello hello) *session {
	s := &session{
		id: rand.Text(), hello: hello, channel: channel,
		outbox: make(chan outgoing, outboxSize), flushed: make(chan struct{}), ssh: map[sshID]*remoteSSH{},
	}
	go func() {
		defer close(s.flushed)
		for message := range s.outbox {
			_ = channel.send(message.fromBroker, message.files...) // The reader sees that the command is gone.
			for _, file := range message.files {
				file.Close()
			}
			if message.final {
				return
			}
		}
	}()
	return s
}

// post sends a message without waiting, and reports whether there was room for it.
func (s *session) post(message outgoing) bool {
	if message.Log != nil && len(s.outbox) > outboxSize/2 {
		return false
	}
	select {
	case s.outbox <- message:
		return true
	default:
		return false
	}
}

// finish sends what is waiting and a final message, unless the command does not read.
func (s *session) finish(message fromBroker) {
	s.post(outgoing{fromBroker: message, final: true})
	select {
	case <-s.flushed:
	case <-time.After(time.Second):
	}
}

// heard notes a sign of life, and goes on with the applications of a command that was stopped.
func (s *session) heard(e *engine.Engine) {
	s.presence.Lock()
	defer s.presence.Unlock()
	s.missed = 0
	if s.silent.Swap(false) {
		_ = e.Attend(context.Background(), &s.attendant) // If the store fails, the command's next request says so.
	}
}

// countBeat is called at each heartbeatInterval. It counts calls and not time, which also passes while the broker
// itself is stopped.
func (s *session) countBeat(e *engine.Engine) {
	s.presence.Lock()
	defer s.presence.Unlock()
	s.missed++
	if s.missed == silentBeats {
		s.silent.Store(true)
		_ = e.Unattend(context.Background(), &s.attendant) // An engine that fails buys nothing either.
	}
}

func (s *session) Present() bool { return !s.gone.Load() && !s.silent.Load() }
func (s *session) Prompts() bool { return s.hello.Prompts }

func (s *session) Limits() environ.Limits { return s.hello.Limits }

func (s *session) Environment() (environment environ.List) {
	for _, variable := range s.hello.Environment {
		environment = append(environment, string(variable))
	}
	return environment
}

func (s *session) StartSSH(args []string, streams overssh.Streams) (overssh.Process, error) {
	s.sshMutex.Lock()
	defer s.sshMutex.Unlock()
	s.lastSSH++
	started := &remoteSSH{session: s, id: s.lastSSH, ended: make(chan struct{})}
	if !s.Present() || !s.post(outgoing{fromBroker: fromBroker{StartSSH: &sshStart{started.id, args}}, files: streams[:]}) {
		streams.Close()
		return nil, errors.New("the command that was logging in to the site has stopped")
	}
	s.ssh[started.id] = started
	return started, nil
}

func (s *session) sshEnded(id sshID) {
	s.sshMutex.Lock()
	defer s.sshMutex.Unlock()
	if ended := s.ssh[id]; ended != nil {
		close(ended.ended)
		delete(s.ssh, id)
	}
}

// endLogins gives up each ssh that is not kept. It may wait for ever for a password that nobody will type.
func (s *session) endLogins() {
	s.sshMutex.Lock()
	defer s.sshMutex.Unlock()
	for id, ssh := range s.ssh {
		if !ssh.kept.Load() {
			close(ssh.ended)
			delete(s.ssh, id)
		}
	}
}

// remoteSSH is an ssh that a session's command has started. Once that command is gone, only the end of its
// streams ends it.
type remoteSSH struct {
	session *session
	id      sshID
	ended   chan struct{}
	kept    atomic.Bool
}

func (r *remoteSSH) Keep() {
	r.kept.Store(true)
	r.session.post(outgoing{fromBroker: fromBroker{KeepSSH: r.id}})
}

func (r *remoteSSH) Kill()                  { r.session.post(outgoing{fromBroker: fromBroker{KillSSH: r.id}}) }
func (r *remoteSSH) Ended() <-chan struct{} { return r.ended }
