package server

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// unusedUploadRetention is how long an upload that no application names is kept, unless a cleaning asks for
// younger things. Its submission may still be on its way.
const unusedUploadRetention = 24 * time.Hour

func (s *server) clean(ctx context.Context, request *body[api.Cleaning]) (api.Cleaned, error) {
	pick := core.Cleaning{Before: time.Now().Add(-request.Body.OlderThan.Duration()), DryRun: request.Body.DryRun}
	pick.UploadedBefore = time.Now().Add(-unusedUploadRetention)
	if len(request.Body.IDs) == 0 && pick.Before.After(pick.UploadedBefore) {
		pick.UploadedBefore = pick.Before
	}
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
