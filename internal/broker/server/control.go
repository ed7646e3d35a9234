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
	handle(s, route{pattern: "POST /v1/applications/{id}/retry", id: "retry", summary: "Go on, and run the failed tasks again", audience: users, maxBody: largeBody}, s.resume(true))
	handle(s, route{pattern: "POST /v1/applications/{id}/amend", id: "amend", summary: "Change the budget or the deadline", audience: users}, s.amend)
	handle(s, route{pattern: "POST /v1/applications/{id}/cancel", id: "cancel", summary: "Stop an application", audience: users}, forApplication(s, s.cancel))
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
			err = s.startGridsWithLeases(ctx, app.ID)
		}
		// An application that has ended buys nothing, so its grid need not be up.
		if over := !retry && (app.Outcome == api.Done || app.Outcome == api.Cancelled); err == nil && !over {
			var grid core.GridID
			if grid, err = s.Agents.GridFor(ctx, cmp.Or(core.GridID(request.Body.Grid), app.Grid)); err == nil {
				request.Body.Grid, err = string(grid), s.startGrid(ctx, grid)
			}
		}
		if err != nil {
			return api.Status{}, err
		}
		return s.Engine.Resume(ctx, app.ID, request.Body, retry)
	}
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
	bounded, stop := context.WithTimeout(ctx, contactTimeout)
	defer stop()
	if err := s.startGridsWithLeases(bounded, id); err != nil && bounded.Err() == nil {
		return status, err
	}
	return status, nil
}

// startGridsWithLeases starts the agents that can settle what an earlier process left open.
func (s *server) startGridsWithLeases(ctx context.Context, id core.ApplicationID) error {
	grids, err := s.Engine.GridsWithLeases(ctx, id)
	for i := 0; err == nil && i < len(grids); i++ {
		err = s.Agents.TryStart(ctx, grids[i])
	}
	return err
}
