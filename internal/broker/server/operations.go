package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/store/backup"
)

func (s *server) routeOperations() {
	handle(s, route{pattern: "GET /v1/health", id: "health", summary: "Say whether this broker leads and works", audience: public}, s.health)
	register(s, route{pattern: "GET /metrics", id: "metrics", summary: "Show metrics to Prometheus"}, s.metrics)
	register(s, route{pattern: "GET /v1/backup", id: "backup", summary: "Stream the whole state as a tar archive"}, s.backup)
}

func (s *server) health(ctx context.Context, _ *struct{}) (api.Health, error) {
	if s.Engine.Health(ctx) != nil {
		// This route needs no token, so the cause goes only to the log.
		return api.Health{}, refuse(api.CodeUnavailable, "the broker's store does not work")
	}
	return api.Health{Status: "ok"}, nil
}

func (s *server) metrics(context.Context, *struct{}) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		request, response := humago.Unwrap(ctx)
		s.Metrics.ServeHTTP(response, request)
	}}, nil
}

func (s *server) backup(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/x-tar")
		if err := backup.Write(ctx.Context(), ctx.BodyWriter(), s.Engine.Store, s.Engine.Files); err != nil {
			s.Log.Error().Err(err).Msg("a backup failed")
			panic(http.ErrAbortHandler)
		}
	}}, s.Engine.Health(ctx)
}

// Standby refuses every request, in a way that tells a client to try another broker.
func Standby(reason string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(api.StandbyHeader, "true")
		(&refusal{Code: api.CodeUnavailable, Message: reason}).write(w)
	})
}
