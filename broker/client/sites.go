package client

import (
	"context"
	"net/url"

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
	query := url.Values{}
	setText(query, "grid", grid)
	return get[[]api.Site](ctx, c, withQuery("/sites", query))
}
