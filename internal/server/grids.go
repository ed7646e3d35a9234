package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func (s *server) routeGrids() {
	handle(s, route{pattern: "POST /grids", id: "add-grid", summary: "Store a grid of sites that this broker runs itself", maxBody: 32 * units.MiB}, s.addGrid)
	handle(s, route{pattern: "GET /sites", id: "list-sites", summary: "List clusters, prices, load and health"}, s.listSites)
}

func (s *server) addGrid(ctx context.Context, request *body[sites.Grid]) (api.GridID, error) {
	if err := request.Body.Check(); err != nil {
		return api.GridID{}, refuse(api.CodeInvalid, "%v", err)
	}
	id, err := s.Engine.Store.AddGrid(ctx, request.Body)
	return api.GridID{ID: string(id)}, err
}

type sitesRequest struct {
	Grid core.GridID `query:"grid" doc:"The id of a stored grid. Without it, the broker's own sites."`
}

func (s *server) listSites(ctx context.Context, request *sitesRequest) ([]api.Site, error) {
	if err := s.StartGrid(ctx, request.Grid); err != nil {
		return nil, err
	}
	return s.Engine.Sites(ctx, request.Grid)
}
