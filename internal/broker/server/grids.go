package server

import (
	"cmp"
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func (s *server) routeGrids() {
	handle(s, route{pattern: "POST /v1/grids", id: "add-grid", summary: "Store a grid of sites that this broker runs itself", maxBody: 32 * units.MiB}, s.addGrid)
	handle(s, route{pattern: "GET /v1/sites", id: "list-sites", summary: "List clusters, prices, load and health", audience: users}, s.listSites)
	handle(s, route{pattern: "GET /v1/sites/history", id: "price-history", summary: "List past prices and loads", audience: users}, s.history)
	handle(s, route{pattern: "GET /v1/sites/{site}/clusters/{cluster}", id: "board", summary: "Show a cluster's nodes and bookings", audience: users}, s.board)
}

func (s *server) addGrid(ctx context.Context, request *body[sites.Grid]) (api.GridID, error) {
	if err := request.Body.Check(); err != nil {
		return api.GridID{}, refuse(api.CodeInvalid, "%v", err)
	}
	id, err := s.Agents.AddGrid(ctx, request.Body)
	return api.GridID{ID: string(id)}, err
}

type sitesRequest struct {
	Grid    core.GridID    `query:"grid" doc:"The id of a stored grid. Without it, the broker's own sites."`
	Account market.Account `query:"account" doc:"For an admin: say which sites bar this account, not their own."`
}

func (s *server) listSites(ctx context.Context, request *sitesRequest) ([]api.Site, error) {
	if err := s.startGrid(ctx, request.Grid); err != nil {
		return nil, err
	}
	if _, err := s.chosenAccount(ctx, request.Account); err != nil {
		return nil, err
	}
	return s.Engine.Sites(ctx, request.Grid, cmp.Or(request.Account, accountOf(ctx)))
}

type historyRequest struct {
	Grid   core.GridID `query:"grid" doc:"The id of a stored grid. Without it, the broker's own sites."`
	Site   string      `query:"site" doc:"Keep only this site."`
	Period int64       `query:"period_s" default:"86400" minimum:"1" maximum:"315360000" doc:"How far back to go."`
}

func (s *server) history(ctx context.Context, request *historyRequest) ([]api.Sample, error) {
	if err := s.startGrid(ctx, request.Grid); err != nil {
		return nil, err
	}
	return s.Engine.History(ctx, core.SiteID{Grid: request.Grid, Name: request.Site}, time.Duration(request.Period)*time.Second)
}

type boardRequest struct {
	Grid      core.GridID `query:"grid" doc:"The id of a stored grid. Without it, the broker's own sites."`
	Site      string      `path:"site"`
	Cluster   string      `path:"cluster"`
	From      time.Time   `query:"from" required:"true"`
	To        time.Time   `query:"to" required:"true"`
	FirstNode int         `query:"first_node" minimum:"0" doc:"The place, from 0, of the first node whose bookings are wanted."`
	Nodes     int         `query:"nodes" minimum:"1" maximum:"1000" default:"100"`
}

func (s *server) board(ctx context.Context, r *boardRequest) (api.Board, error) {
	if err := s.startGrid(ctx, r.Grid); err != nil {
		return api.Board{}, err
	}
	query := core.BoardQuery{Site: core.SiteID{Grid: r.Grid, Name: r.Site}, Cluster: r.Cluster, From: r.From, To: r.To, FirstNode: r.FirstNode, NodeCount: r.Nodes}
	if !isAdmin(ctx) {
		query.Viewer = accountOf(ctx)
	}
	return s.Engine.Board(ctx, query)
}

// startGrid returns once the sites of a stored grid have made their offers.
// Such a grid runs commands on the broker's host, so it is for admins alone.
func (s *server) startGrid(ctx context.Context, id core.GridID) error {
	if id != core.SharedGrid && !isAdmin(ctx) {
		return refuse(api.CodeForbidden, "only an admin may bring a grid along; an account uses the broker's sites")
	}
	return s.Agents.Start(ctx, id)
}
