package server

import (
	"context"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
)

func (s *server) routeApplications() {
	handle(s, route{pattern: "POST /v1/quotes", id: "quote", summary: "Price an application, spending nothing", audience: users, maxBody: largeBody, takesTurns: true}, s.quote)
	handle(s, route{pattern: "POST /v1/applications", id: "submit", summary: "Start an application", audience: users, maxBody: largeBody, takesTurns: true}, s.submit)
	handle(s, route{pattern: "GET /v1/applications", id: "list-applications", summary: "List applications, oldest first", audience: users}, s.listApplications)
	handle(s, route{pattern: "GET /v1/applications/{id}", id: "status", summary: "Show progress and money", audience: users}, s.status)
	handle(s, route{pattern: "GET /v1/applications/{id}/explanation", id: "explain", summary: "Say what it waits for", audience: users}, forApplication(s, s.Engine.Explain))
	handle(s, route{pattern: "GET /v1/applications/{id}/quote", id: "requote", summary: "Price what is left of it, as after a sample", audience: users}, s.requote)
	handle(s, route{pattern: "GET /v1/applications/{id}/receipt", id: "receipt", summary: "Show the bill, lease by lease", audience: users}, forApplication(s, s.Engine.Receipt))
	handle(s, route{pattern: "GET /v1/applications/{id}/tasks", id: "list-tasks", summary: "List tasks with their results", audience: users}, s.listTasks)
	handle(s, route{pattern: "GET /v1/applications/{id}/tasks/search", id: "search-tasks", summary: "Find, count and sort tasks", audience: users}, s.searchTasks)
	handle(s, route{pattern: "GET /v1/applications/search", id: "search-applications", summary: "Find, count and sort applications", audience: users}, s.searchApplications)
}

// ApplicationPath names an application in a route.
type ApplicationPath struct {
	ID string `path:"id"`
}

// find gives an application that the caller may see. Another account's application is reported as not found.
func (s *server) find(ctx context.Context, path ApplicationPath) (core.Application, error) {
	id, err := strconv.ParseInt(path.ID, 10, 64)
	if err != nil {
		return core.Application{}, core.NotFound(path.ID)
	}
	app, err := s.Engine.Record(ctx, core.ApplicationID(id))
	if err == nil && !maySee(ctx, app.Account) {
		return core.Application{}, core.NotFound(app.ID.String())
	}
	return app, err
}

// forApplication makes a handler from a function whose only argument is an application's ID.
func forApplication[Answer any](s *server, question func(context.Context, core.ApplicationID) (Answer, error)) func(context.Context, *ApplicationPath) (Answer, error) {
	return func(ctx context.Context, path *ApplicationPath) (none Answer, _ error) {
		app, err := s.find(ctx, *path)
		if err != nil {
			return none, err
		}
		return question(ctx, app.ID)
	}
}

func (s *server) quote(ctx context.Context, request *body[api.Submission]) (api.Quote, error) {
	if err := s.startGrid(ctx, core.GridID(request.Body.Grid)); err != nil {
		return api.Quote{}, err
	}
	return s.Engine.Quote(ctx, accountOf(ctx), request.Body)
}

func (s *server) requote(ctx context.Context, path *ApplicationPath) (api.Quote, error) {
	app, err := s.find(ctx, *path)
	// An application that has ended gets no quote, so its grid need not be up.
	if err == nil && app.Outcome == "" {
		err = s.startGrid(ctx, app.Grid)
	}
	if err != nil {
		return api.Quote{}, err
	}
	return s.Engine.Requote(ctx, app.ID)
}

func (s *server) submit(ctx context.Context, request *body[api.Submission]) (api.Status, error) {
	if err := s.startGrid(ctx, core.GridID(request.Body.Grid)); err != nil {
		return api.Status{}, err
	}
	return s.Engine.Submit(ctx, accountOf(ctx), request.Body)
}

type statusRequest struct {
	ApplicationPath
	Wait int `query:"wait_ms" minimum:"0" maximum:"2000" doc:"Hold the answer back for up to this many milliseconds, until the application has ended or is paused, and has no open lease."`
}

func (s *server) status(ctx context.Context, request *statusRequest) (api.Status, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err == nil && request.Wait > 0 {
		err = s.Engine.AwaitRest(ctx, app.ID, time.Duration(request.Wait)*time.Millisecond)
	}
	if err != nil {
		return api.Status{}, err
	}
	status, err := s.Engine.Status(ctx, app.ID)
	return asSeenBy(ctx, status), err
}

// asSeenBy hides the paths that another account chose, so an admin's fetch does not write to them, nor a retry read from them.
func asSeenBy(ctx context.Context, status api.Status) api.Status {
	if status.Account != string(accountOf(ctx)) {
		status.Out, status.Source = "", api.Source{}
	}
	return status
}

// Page picks a page of a list.
type Page struct {
	After int64 `query:"after" minimum:"0" maximum:"9007199254740991" doc:"The next of the page before"`
	Limit int   `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Order picks the order of a list.
type Order struct {
	NewestFirst bool `query:"newest_first"`
}

type applicationsRequest struct {
	Page
	Order
	Account market.Account `query:"account" doc:"For an admin: keep only those of this account."`
}

func (s *server) listApplications(ctx context.Context, request *applicationsRequest) (api.StatusPage, error) {
	pick := core.Listing{Account: request.Account, After: core.ApplicationID(request.After), Limit: request.Limit, NewestFirst: request.NewestFirst}
	if !isAdmin(ctx) {
		pick.Account = accountOf(ctx)
	}
	return s.Engine.Statuses(ctx, pick)
}

type tasksRequest struct {
	ApplicationPath
	Page
	State api.TaskState `query:"state" enum:"waiting,running,done,failed,cancelled" doc:"Keep only these; cancelled also keeps the tasks that were cancelled by name. With any filter, a page may be empty and still have a next."`
	Where []string      `query:"where,explode" doc:"Keep only the tasks with this parameter, written NAME=VALUE. Of several values for one name, any will do."`
	Tasks []string      `query:"tasks,explode" doc:"Keep only these tasks, as in 3,7-9 or STAGE/3."`
	Brief bool          `query:"brief" doc:"Leave out files and results."`
}

func (s *server) listTasks(ctx context.Context, request *tasksRequest) (api.TaskPage, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.TaskPage{}, err
	}
	return s.Engine.Tasks(ctx, app.ID, api.TaskQuery{
		After: int(request.After), Limit: request.Limit, State: request.State, Where: request.Where, Names: request.Tasks, Brief: request.Brief,
	})
}
