package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/units"
)

// batchBody has room for a full batch of tasks, each with all the stdin that it may have.
const batchBody = 128 * units.MiB

func (s *server) routeOpen() {
	handle(s, route{pattern: "POST /v1/applications/{id}/tasks", id: "add-tasks", summary: "Add tasks to an open application", audience: users, maxBody: batchBody, takesTurns: true}, s.addTasks)
	handle(s, route{pattern: "POST /v1/applications/{id}/tasks/watch", id: "watch-tasks", summary: "Wait until some added tasks have ended, and keep them from being cancelled", audience: users, maxBody: 16 * smallBody, rate: access.Frequent}, s.watchTasks)
	handle(s, route{pattern: "POST /v1/applications/{id}/close", id: "close", summary: "Add no more tasks to an open application", audience: users}, s.closeIntake)
}

// findAndStart gives an application, and starts the agents that it needs if it is of the open kind and may run tasks.
func (s *server) findAndStart(ctx context.Context, path ApplicationPath, adding bool) (core.Application, error) {
	app, err := s.find(ctx, path)
	if err != nil || !app.Open {
		return app, err
	}
	mayRun := app.Outcome == "" || app.Outcome == api.OutOfBudget
	if err = s.startGridsWithLeases(ctx, app.ID); err == nil && mayRun && (adding || app.Done+app.Failed < app.Total) {
		err = s.startGrid(ctx, app.Grid)
	}
	return app, err
}

func (s *server) addTasks(ctx context.Context, request *changeRequest[api.TaskBatch]) (api.TaskRange, error) {
	app, err := s.findAndStart(ctx, request.ApplicationPath, true)
	if err != nil {
		return api.TaskRange{}, err
	}
	return s.Engine.AddTasks(ctx, app, request.Body)
}

func (s *server) watchTasks(ctx context.Context, request *changeRequest[api.TaskWatch]) (api.EndedTasks, error) {
	app, err := s.findAndStart(ctx, request.ApplicationPath, false)
	if err != nil {
		return api.EndedTasks{}, err
	}
	ended, err := s.Engine.WatchTasks(ctx, app.ID, request.Body)
	ended.Status = asSeenBy(ctx, ended.Status)
	return ended, err
}

func (s *server) closeIntake(ctx context.Context, path *ApplicationPath) (api.Status, error) {
	app, err := s.findAndStart(ctx, *path, false)
	if err != nil {
		return api.Status{}, err
	}
	status, err := s.Engine.CloseIntake(ctx, app.ID)
	return asSeenBy(ctx, status), err
}
