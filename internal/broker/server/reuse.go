package server

import (
	"context"
	"errors"

	"github.com/gridbroker/gridbroker/broker/api"
)

// reuseOutputs does not refuse an unknown application: a results folder may come from any broker.
func (s *server) reuseOutputs(ctx context.Context, request *body[api.OutputsToReuse]) (api.Checksums, error) {
	app, err := s.find(ctx, ApplicationPath{ID: request.Body.Application})
	if refusal, ok := errors.AsType[*api.Error](err); err != nil && (!ok || refusal.Code != api.CodeNotFound) {
		return api.Checksums{}, err
	}
	missing := request.Body.Checksums
	if err == nil && app.Account == accountOf(ctx) {
		missing = s.Engine.ReuseOutputs(app, request.Body)
	}
	return api.Checksums{Checksums: append([]string{}, missing...)}, nil
}
