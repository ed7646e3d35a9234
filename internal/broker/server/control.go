package server

import (
	"cmp"
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// contactTimeout is how long a cancellation waits for the first reports from the sites.
const contactTimeout = 10 * time.Second

func (s *server) routeControl() {
	handle(s, route{pattern: "POST /v1/applications/{id}/resume", id: "resume", summary: "Go on after a pause, or with a larger budget", audience: users}, s.resume(false))
	handle(s, route{pattern: "POST /v1/applications/{id}/retry", id: "retry", summary: "Go on, and run the failed tasks again", audience: users, maxBody: largeBody, takesTurns: true}, s.resume(true))
	handle(s, route{pattern: "POST /v1/applications/{id}/changes", id: "changes", summary: "Compare an application's files with those that a retry would run", audience: users, maxBody: largeBody, takesTurns: true}, s.changes)
	handle(s, route{pattern: "POST /v1/applications/{id}/amend", id: "amend", summary: "Change the budget or the deadline", audience: users}, s.amend)
	handle(s, route{pattern: "POST /v1/applications/{id}/cancel", id: "cancel", summary: "Stop an application", audience: users}, forApplication(s, s.cancel))
	handle(s, route{pattern: "POST /v1/applications/{id}/tasks/cancel", id: "cancel-tasks", summary: "Stop some tasks, which then count as failed", audience: users}, s.cancelTasks)
	handle(s, route{pattern: "POST /v1/applications/{id}/tasks/retry", id: "retry-tasks", summary: "Run some failed tasks again", audience: users, maxBody: largeBody, takesTurns: true}, s.retryTasks)
}

// changeRequest is a request with a JSON body about one application.
type changeRequest[Document any] struct {
	ApplicationPath
	Body Document
}

func (s *server) resume(retry bool) func(context.Context, *changeRequest[api.Resumption]) (api.Status, error) {
	return func(ctx context.Context, request *changeRequest[api.Resumption]) (api.Status, error) {
		app, err := s.find(ctx, request.ApplicationPath)
		if err == nil {
			// An application that has ended buys nothing, so its grid need not be up.
			over := !retry && (app.Outcome == api.Done || app.Outcome == api.Cancelled)
			err = s.startGridsToResume(ctx, app, &request.Body, !over)
		}
		if err != nil {
			return api.Status{}, err
		}
		return s.Engine.Resume(ctx, app.ID, request.Body, retry)
	}
}

// startGridsToResume starts the agents of an application's open leases. If it will buy, it also starts the grid to buy on, and names that in the request.
func (s *server) startGridsToResume(ctx context.Context, app core.Application, request *api.Resumption, buys bool) error {
	if err := s.startGridsWithLeases(ctx, app.ID); err != nil || !buys {
		return err
	}
	grid, err := s.Agents.GridFor(ctx, cmp.Or(core.GridID(request.Grid), app.Grid))
	if err != nil {
		return err
	}
	request.Grid = string(grid)
	return s.startGrid(ctx, grid)
}

func (s *server) retryTasks(ctx context.Context, request *changeRequest[api.TaskRetry]) (api.TaskChange, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err == nil {
		err = s.startGridsToResume(ctx, app, &request.Body.Resumption, app.Outcome == api.Failed || app.Outcome == api.Cancelled)
	}
	if err != nil {
		return api.TaskChange{}, err
	}
	return s.Engine.RetryTasks(ctx, app.ID, request.Body)
}

func (s *server) cancelTasks(ctx context.Context, request *changeRequest[api.TaskList]) (api.TaskChange, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err == nil {
		// The sites report first, as tasks may have started or ended while no broker ran.
		err = s.contactSites(ctx, app.ID)
	}
	if err != nil {
		return api.TaskChange{}, err
	}
	return s.Engine.CancelTasks(ctx, app.ID, request.Body)
}

func (s *server) changes(ctx context.Context, request *changeRequest[api.Application]) (api.Changes, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.Changes{}, err
	}
	return s.Engine.Changes(app, request.Body)
}

func (s *server) amend(ctx context.Context, request *changeRequest[api.Amendment]) (api.Status, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.Status{}, err
	}
	return s.Engine.Amend(ctx, app.ID, request.Body)
}

func (s *server) cancel(ctx context.Context, id core.ApplicationID) (api.Status, error) {
	status, err := s.Engine.Cancel(ctx, id)
	if err != nil {
		return status, err
	}
	return status, s.contactSites(ctx, id)
}

// contactSites is startGridsWithLeases, but does not wait long for a site that is away.
func (s *server) contactSites(ctx context.Context, id core.ApplicationID) error {
	bounded, stop := context.WithTimeout(ctx, contactTimeout)
	defer stop()
	if err := s.startGridsWithLeases(bounded, id); err != nil && bounded.Err() == nil {
		return err
	}
	return nil
}

// startGridsWithLeases starts the agents that can settle what an earlier process left open.
func (s *server) startGridsWithLeases(ctx context.Context, id core.ApplicationID) error {
	grids, err := s.Engine.GridsWithLeases(ctx, id)
	for i := 0; err == nil && i < len(grids); i++ {
		err = s.Agents.TryStart(ctx, grids[i])
	}
	return err
}
