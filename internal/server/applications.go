package server

import (
	"context"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/engine"
)

func (s *server) routeApplications() {
	handle(s, route{pattern: "POST /quotes", id: "quote", summary: "Price an application, spending nothing", maxBody: largeBody}, s.quote)
	handle(s, route{pattern: "POST /applications", id: "submit", summary: "Start an application", maxBody: largeBody}, s.submit)
	handle(s, route{pattern: "GET /applications", id: "list-applications", summary: "List applications, oldest first"}, s.listApplications)
	handle(s, route{pattern: "GET /applications/{id}", id: "status", summary: "Show progress and money"}, about(s, s.Engine.Status))
	handle(s, route{pattern: "GET /applications/{id}/explanation", id: "explain", summary: "Say what it waits for"}, about(s, s.Engine.Explain))
	handle(s, route{pattern: "GET /applications/{id}/receipt", id: "receipt", summary: "Show the bill, lease by lease"}, about(s, s.Engine.Receipt))
	handle(s, route{pattern: "GET /applications/{id}/tasks", id: "list-tasks", summary: "List tasks with their results"}, s.listTasks)
}

// ApplicationPath names an application in a route.
type ApplicationPath struct {
	ID string `path:"id"`
}

func (s *server) find(ctx context.Context, path ApplicationPath) (core.Application, error) {
	id, err := strconv.ParseInt(path.ID, 10, 64)
	if err != nil {
		return core.Application{}, core.NotFound(path.ID)
	}
	return s.Engine.Record(ctx, core.ApplicationID(id))
}

// about makes the handler of a question that takes only an application.
func about[Answer any](s *server, question func(context.Context, core.ApplicationID) (Answer, error)) func(context.Context, *ApplicationPath) (Answer, error) {
	return func(ctx context.Context, path *ApplicationPath) (none Answer, _ error) {
		app, err := s.find(ctx, *path)
		if err != nil {
			return none, err
		}
		return question(ctx, app.ID)
	}
}

func (s *server) quote(ctx context.Context, request *body[api.Submission]) (api.Quote, error) {
	if err := s.StartGrid(ctx, core.GridID(request.Body.Grid)); err != nil {
		return api.Quote{}, err
	}
	return s.Engine.Quote(ctx, core.Owner, request.Body)
}

func (s *server) submit(ctx context.Context, request *body[api.Submission]) (api.Status, error) {
	if err := s.StartGrid(ctx, core.GridID(request.Body.Grid)); err != nil {
		return api.Status{}, err
	}
	return s.Engine.Submit(ctx, core.Owner, request.Body)
}

type applicationsRequest struct {
	After core.ApplicationID `query:"after" minimum:"0" doc:"The next of the page before"`
	Limit int                `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *server) listApplications(ctx context.Context, request *applicationsRequest) (api.StatusPage, error) {
	return s.Engine.Statuses(ctx, request.After, request.Limit)
}

type tasksRequest struct {
	ApplicationPath
	After int           `query:"after" minimum:"0" doc:"The next of the page before"`
	Limit int           `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	State api.TaskState `query:"state" enum:"waiting,running,done,failed,cancelled" doc:"Keep only these. A page may then be empty and still have a next."`
}

func (s *server) listTasks(ctx context.Context, request *tasksRequest) (api.TaskPage, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.TaskPage{}, err
	}
	return s.Engine.Tasks(ctx, app.ID, engine.TaskQuery{After: request.After, Limit: request.Limit, State: request.State})
}
