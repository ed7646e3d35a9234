package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func (s *server) routePredictions() {
	handle(s, route{pattern: "POST /v1/predictions", id: "predict", summary: "Predict a task of each stage, with the runs behind it", audience: users, maxBody: largeBody, takesTurns: true}, s.predict)
	handle(s, route{pattern: "POST /v1/profiles", id: "put-profile", summary: "Store a model of a stage's program", audience: users, maxBody: largeBody, takesTurns: true}, s.putProfile)
	handle(s, route{pattern: "POST /v1/past-jobs", id: "import-jobs", summary: "Seed the history with a site's past jobs", audience: users, maxBody: 8 * units.MiB, takesTurns: true}, s.importJobs)
}

func (s *server) predict(ctx context.Context, request *body[api.PredictionRequest]) (api.Predictions, error) {
	return s.Engine.Predict(ctx, accountOf(ctx), request.Body)
}

func (s *server) putProfile(ctx context.Context, request *body[api.Profile]) (api.ProfileUse, error) {
	return s.Engine.PutProfile(ctx, accountOf(ctx), request.Body)
}

func (s *server) importJobs(ctx context.Context, request *body[api.PastJobs]) (api.Imported, error) {
	for _, job := range request.Body.Jobs {
		if job.Account != "" && !maySee(ctx, market.Account(job.Account)) {
			return api.Imported{}, refuse(api.CodeForbidden, "only an admin may import the jobs of another account")
		}
	}
	return s.Engine.ImportJobs(ctx, accountOf(ctx), request.Body)
}
