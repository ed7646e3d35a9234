package client

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
)

// PutProfile stores a model of a stage's program, in place of any before it. It needs no Upload.
func (c *Client) PutProfile(ctx context.Context, profile api.Profile) (api.ProfileUse, error) {
	return postRepeatable[api.ProfileUse](ctx, c, "/profiles", profile)
}

// ImportJobs adds past jobs to the history, and skips the jobs that are there already.
func (c *Client) ImportJobs(ctx context.Context, jobs api.PastJobs) (api.Imported, error) {
	return postRepeatable[api.Imported](ctx, c, "/past-jobs", jobs)
}

// Predict says what a task of each stage would need, and what the prediction is based on. It needs no Upload.
func (c *Client) Predict(ctx context.Context, request api.PredictionRequest) (api.Predictions, error) {
	return postRepeatable[api.Predictions](ctx, c, "/predictions", request)
}
