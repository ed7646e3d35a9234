package store

import (
	"context"
	"encoding/json"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/sites"
)

// Grid is a grid that a user has brought along.
type Grid struct {
	sites.Grid
	// Variables has those of the user's environment that change what the sites offer, as NAME=VALUE.
	Variables []string `json:"variables,omitempty"`
}

// AddGrid keeps a grid, so that applications can remember it. Equal grids get the same ID.
func (s *Store) AddGrid(ctx context.Context, described sites.Grid, variables ...string) (core.GridID, error) {
	grid := Grid{described, variables}
	record, err := json.Marshal(grid)
	if err != nil {
		return "", err
	}
	id := core.GridID(checksum.Of(record)[:12])
	return id, s.putRecord(ctx, gridsTable(), string(id), grid)
}

// Grid gives a grid that was added.
func (s *Store) Grid(ctx context.Context, id core.GridID) (grid Grid, known bool, err error) {
	found, err := readRecords[Grid](ctx, s.db, `SELECT record FROM grids WHERE id = ?`, string(id))
	if err != nil || len(found) == 0 {
		return grid, false, err
	}
	return found[0], true, nil
}
