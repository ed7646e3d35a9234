package attempt

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/monitor"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// taskEnded is the end of a session that the task's own end has cut short.
var taskEnded = api.SessionEnd{Failure: "the task has ended"}

// access is what an attempt shares with its sessions. Its monitor guards all of it.
type access struct {
	monitor.Monitor
	// streams and environment are set once the task runs. An interactive one has no streams.
	streams     *streams
	environment []string
	// closed says that the task's command has ended, or will never start.
	closed bool
	// running counts the shells that have processes.
	running int
	// firstShell is empty until a shell is opened, and firstLeft says that its session is over.
	firstShell wire.SessionID
	firstLeft  bool
}

func (x *access) open(streams *streams, environment []string) {
	x.Change(func() { x.streams, x.environment = streams, environment })
}

func (x *access) settled() bool { return x.environment != nil || x.closed }

// close ends the shells.
func (x *access) close() { x.Change(func() { x.closed = true }) }

// closeAndWait returns when no shell has a process left.
func (x *access) closeAndWait() {
	x.close()
	_ = x.When(context.Background(), func() bool { return x.running == 0 }, func() {})
}

// Ticket is that of the attempt's task.
func (a *Attempt) Ticket() wire.Ticket { return a.task.Ticket }

// Serve gives a user the output or the shell that a session asks for, and returns when the user has had all of it.
// The end of ctx says that the user has left. It is safe to call during Run, and on a nil attempt.
func (a *Attempt) Serve(ctx context.Context, session wire.Session, user *channel.End) {
	end := taskEnded
	switch {
	case a == nil:
	case session.Shell != nil:
		defer a.access.Change(func() { a.access.firstLeft = a.access.firstLeft || a.access.firstShell == session.ID })
		end = a.runShell(ctx, session, user)
	case session.Output != nil:
		end = a.sendOutput(ctx, *session.Output, user)
	}
	if user.Send(ctx, api.Frame{End: &end}) == nil {
		user.Flush(ctx)
	}
}

// stayForUser is the work of an interactive task: it lasts as long as its first shell.
func (a *Attempt) stayForUser() error {
	environment, err := a.environment()
	if err != nil {
		return err
	}
	x := &a.access
	x.open(nil, environment)
	defer x.closeAndWait()
	ctx, stop := context.WithTimeout(context.Background(), api.SessionTimeout)
	defer stop()
	if x.When(ctx, func() bool { return x.firstShell != "" || x.closed }, func() {}) != nil {
		return failf("its user was gone when it started")
	}
	return x.When(context.Background(), func() bool { return x.firstLeft || x.closed }, func() {})
}
