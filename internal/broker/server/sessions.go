package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func (s *server) routeSessions() {
	handle(s, route{pattern: "POST /v1/applications/{id}/tasks/{task}/sessions", id: "open-session", summary: "Connect to a running task, for its output or a shell", audience: users}, s.openSession)
	handle(s, route{pattern: "DELETE /v1/sessions/{session}", id: "close-session", summary: "End a session", audience: users},
		func(ctx context.Context, path *SessionPath) (struct{}, error) {
			s.Engine.Sessions.Close(accountOf(ctx), path.Session)
			return struct{}{}, nil
		})
	s.routeLine("/v1/sessions", "task", users, func(ctx context.Context, id wire.SessionID) channel.Line {
		return s.Engine.Sessions.ToTask(accountOf(ctx), id)
	})
}

type sessionRequest struct {
	ApplicationPath
	Task int `path:"task" minimum:"1" doc:"It counts through all the stages"`
	Body api.SessionRequest
}

func (s *server) openSession(ctx context.Context, request *sessionRequest) (api.Session, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err == nil {
		// The leases that an earlier process left open can be reached only once their agents run.
		err = s.startGridsWithLeases(ctx, app.ID)
	}
	if err != nil {
		return api.Session{}, err
	}
	return s.Engine.OpenSession(ctx, accountOf(ctx), app.ID, request.Task, request.Body)
}

// SessionPath names a session in a route.
type SessionPath struct {
	Session wire.SessionID `path:"session"`
}

type putMessageRequest struct {
	SessionPath
	Body api.SessionMessage
}

type awaitMessageRequest struct {
	SessionPath
	After int64 `query:"after" minimum:"0" doc:"The version of the latest message that has arrived. If no later one comes soon, the answer has the version 0."`
}

// routeLine serves the line to one end of a session.
func (s *server) routeLine(prefix, end string, from audience, line func(context.Context, wire.SessionID) channel.Line) {
	path := prefix + "/{session}/message"
	handle(s, route{pattern: "PUT " + path, id: "send-to-" + end, summary: "Send a message to the " + end + " of a session", audience: from, rate: access.Frequent},
		func(ctx context.Context, request *putMessageRequest) (struct{}, error) {
			return struct{}{}, line(ctx, request.Session).Put(ctx, request.Body)
		})
	handle(s, route{pattern: "GET " + path, id: "receive-from-" + end, summary: "Wait for a message from the " + end + " of a session", audience: from, rate: access.Frequent},
		func(ctx context.Context, request *awaitMessageRequest) (api.SessionMessage, error) {
			return line(ctx, request.Session).Await(ctx, request.After)
		})
}
