package server

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

func (s *server) clean(ctx context.Context, request *body[api.Cleaning]) (api.Cleaned, error) {
	pick := core.Cleaning{Before: time.Now().Add(-request.Body.OlderThan.Duration()), DryRun: request.Body.DryRun}
	if !isAdmin(ctx) {
		pick.Account = accountOf(ctx)
	}
	for _, id := range request.Body.IDs {
		app, err := s.find(ctx, ApplicationPath{id})
		if err != nil {
			return api.Cleaned{}, err
		}
		pick.IDs = append(pick.IDs, app.ID)
	}
	cleaned, err := s.Engine.Clean(ctx, pick)
	if err == nil && isAdmin(ctx) {
		cleaned.Sites, err = s.Agents.Clean(ctx, cleaned, pick.DryRun)
	}
	return cleaned.Cleaned, err
}
