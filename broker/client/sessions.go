package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// closeTimeout bounds the wait for a broker that is away. It then ends the session by itself.
const closeTimeout = 2 * time.Second

// Session is a live connection to a running task. It is safe for concurrent use.
type Session struct {
	api.Session
	line remote.Line
	end  channel.End
	stop context.CancelFunc
}

// OpenSession connects to a running task, for its output or for a shell. Tasks count from 1 through all the stages.
// A task that does not run is refused with api.CodeConflict. The caller must close the session.
func (c *Client) OpenSession(ctx context.Context, id string, task int, request api.SessionRequest) (*Session, error) {
	// Nothing starts in a session until its first message, so one that is opened twice does no harm.
	opened, err := postRepeatable[api.Session](ctx, c, fmt.Sprint(applicationPath(id), "/tasks/", task, "/sessions"), request)
	if err != nil {
		return nil, err
	}
	s := &Session{Session: opened, line: remote.Line{Endpoint: c.endpoint, Path: "/sessions/" + segment(opened.ID)}}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.end.Run(ctx, s.line)
	return s, nil
}

// Receive waits for the task's next frames. The last of all has an End. An error is the end of ctx, or else says why
// the session was cut off.
func (s *Session) Receive(ctx context.Context) ([]api.Frame, error) { return s.end.Receive(ctx) }

// Answered reports whether the task's worker has been heard from.
func (s *Session) Answered() bool { return s.end.Answered() }

// SendInput gives a shell all that a reader has, and then closes its stdin. It waits while the shell does not read.
func (s *Session) SendInput(ctx context.Context, input io.Reader) error {
	readErr := s.end.SendAll(ctx, api.Stdin, input)
	if err := s.end.Send(ctx, api.Frame{Stream: api.Stdin, EOF: true}); err != nil {
		return err
	}
	return readErr
}

// Resize gives a shell's terminal a new size.
func (s *Session) Resize(ctx context.Context, size api.WindowSize) error {
	return s.end.Send(ctx, api.Frame{Resize: &size})
}

// Close ends the session, and with it a shell and all that it has started.
func (s *Session) Close() {
	ctx, stop := context.WithTimeout(context.Background(), closeTimeout)
	defer stop()
	_, _ = remote.Call[struct{}](ctx, s.line.Endpoint, remote.Request{Method: http.MethodDelete, Path: s.line.Path, Repeatable: true})
	s.stop()
}
