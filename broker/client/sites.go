package client

import (
	"context"
	"net/url"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
)

// AddGrid gives the broker a grid, and returns the id to submit with.
func (c *Client) AddGrid(ctx context.Context, grid sites.Grid) (string, error) {
	added, err := postRepeatable[api.GridID](ctx, c, "/grids", grid)
	return added.ID, err
}

// Sites lists the sites of a grid. An empty id is the broker's own sites.
func (c *Client) Sites(ctx context.Context, grid string) ([]api.Site, error) {
	return c.SitesFor(ctx, grid, "")
}

// SitesFor is Sites as an account sees them. Only an admin may name another's. An empty name is the caller's own.
func (c *Client) SitesFor(ctx context.Context, grid, account string) ([]api.Site, error) {
	query := url.Values{}
	setText(query, "grid", grid)
	setText(query, "account", account)
	return get[[]api.Site](ctx, c, withQuery("/sites", query))
}

// HistoryQuery picks a past period of a grid, or of one of its sites. A zero Period is a day.
type HistoryQuery struct {
	Grid, Site string
	Period     time.Duration
}

// History lists prices and loads, oldest first.
func (c *Client) History(ctx context.Context, pick HistoryQuery) ([]api.Sample, error) {
	query := url.Values{}
	setText(query, "grid", pick.Grid)
	setText(query, "site", pick.Site)
	setNumber(query, "period_s", int64(pick.Period/time.Second))
	return get[[]api.Sample](ctx, c, withQuery("/sites/history", query))
}

// BoardQuery picks a cluster and a period.
type BoardQuery struct {
	Grid, Site, Cluster string
	From, To            time.Time
	// Bookings are given for Nodes nodes, starting at the index FirstNode. Zero Nodes is the broker's default.
	FirstNode, Nodes int
}

// Board gives what a cluster's nodes do, and its bookings.
func (c *Client) Board(ctx context.Context, pick BoardQuery) (api.Board, error) {
	query := url.Values{"from": {pick.From.Format(time.RFC3339Nano)}, "to": {pick.To.Format(time.RFC3339Nano)}}
	setText(query, "grid", pick.Grid)
	setNumber(query, "first_node", pick.FirstNode)
	setNumber(query, "nodes", pick.Nodes)
	return get[api.Board](ctx, c, withQuery("/sites/"+segment(pick.Site)+"/clusters/"+segment(pick.Cluster), query))
}
