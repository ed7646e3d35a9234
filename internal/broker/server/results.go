package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
)

func (s *server) routeResults() {
	handle(s, route{pattern: "GET /v1/applications/{id}/tasks/{task}/attempts", id: "list-attempts", summary: "List a task's attempts, with their checkpoints", audience: users}, s.listAttempts)
	handle(s, route{pattern: "GET /v1/applications/{id}/values", id: "list-values", summary: "Read a few columns of many tasks that are done, as for a plot", audience: users}, s.listValues)
}

type attemptsRequest struct {
	ApplicationPath
	Task int `path:"task" minimum:"1" doc:"It counts through all the stages"`
}

func (s *server) listAttempts(ctx context.Context, request *attemptsRequest) (api.AttemptList, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.AttemptList{}, err
	}
	return s.Engine.Attempts(ctx, app, request.Task)
}

type valuesRequest struct {
	ApplicationPath
	After   int      `query:"after" minimum:"0" doc:"The next of the page before, or the offset of a stage"`
	Columns []string `query:"column,explode" maxItems:"8" doc:"index, runtime_s, parameter.NAME or result.KEY"`
}

func (s *server) listValues(ctx context.Context, request *valuesRequest) (api.ValuePage, error) {
	app, err := s.find(ctx, request.ApplicationPath)
	if err != nil {
		return api.ValuePage{}, err
	}
	var columns []api.Column
	for _, name := range request.Columns {
		columns = append(columns, api.Column(name))
	}
	return s.Engine.Values(ctx, app, request.After, columns)
}
