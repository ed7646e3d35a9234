package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/market"
)

// Record gives an application's stored state.
func (e *Engine) Record(ctx context.Context, id core.ApplicationID) (core.Application, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) (core.Application, error) { return c.Record(id) })
}

// Status gives an application's progress and money.
func (e *Engine) Status(ctx context.Context, id core.ApplicationID) (api.Status, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) (api.Status, error) { return c.Status(now, id) })
}

// Statuses gives a page of applications.
func (e *Engine) Statuses(ctx context.Context, pick core.Listing) (api.StatusPage, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) (api.StatusPage, error) {
		return c.Statuses(now, pick), nil
	})
}

// Explain says what an application waits for.
func (e *Engine) Explain(ctx context.Context, id core.ApplicationID) (api.Explanation, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) (api.Explanation, error) { return c.Explain(now, id) })
}

// Sites describes the sites of a grid.
func (e *Engine) Sites(ctx context.Context, grid core.GridID, account market.Account) ([]api.Site, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) ([]api.Site, error) {
		c.RequestOffers(now, grid, core.ToGoOn)
		return c.SitesFor(now, grid, account), nil
	})
}

// History gives a grid's prices and loads, or one site's, over a past period, in a few hundred steps at most.
func (e *Engine) History(ctx context.Context, of core.SiteID, period time.Duration) ([]api.Sample, error) {
	const steps = 288
	period = min(period, store.SampleRetention)
	return e.Store.Samples(ctx, of, now().Add(-period), period/steps)
}

// Board gives a cluster's nodes and bookings.
func (e *Engine) Board(ctx context.Context, q core.BoardQuery) (api.Board, error) {
	const most = 2000
	settled, err := e.Store.EndedLeases(ctx, q.Site, q.Cluster, q.From, q.To, most)
	if room := most - len(settled); err == nil && room > 0 {
		// A lease that ended after the period may have started within it.
		var later []core.Lease
		later, err = e.Store.EndedLeases(ctx, q.Site, q.Cluster, q.To.Add(time.Second), q.To.Add(max(q.To.Sub(q.From), 24*time.Hour)), room)
		settled = append(settled, later...)
	}
	if err != nil {
		return api.Board{}, err
	}
	board, err := ask(ctx, e, func(c *core.Core, now time.Time) (api.Board, error) { return c.Board(now, q, settled) })
	board.Partial = board.Partial || len(settled) == most
	return board, err
}

// GridsWithLeases lists the grids whose agents are needed to settle an application's leases.
func (e *Engine) GridsWithLeases(ctx context.Context, id core.ApplicationID) ([]core.GridID, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) ([]core.GridID, error) { return c.GridsWithLeases(id), nil })
}

// AttendedGrids lists the grids whose agents a daemon must start when it starts.
func (e *Engine) AttendedGrids(ctx context.Context) ([]core.GridID, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) ([]core.GridID, error) { return c.ActiveGrids(), nil })
}

// Totals gives the whole broker in a few figures.
func (e *Engine) Totals(ctx context.Context) (core.Totals, error) {
	return ask(ctx, e, func(c *core.Core, now time.Time) (core.Totals, error) { return c.Totals(now), nil })
}

// Receipt gives an application's bill.
func (e *Engine) Receipt(ctx context.Context, id core.ApplicationID) (api.Receipt, error) {
	status, err := e.Status(ctx, id)
	if err != nil {
		return api.Receipt{}, err
	}
	leases, err := e.Store.Leases(ctx, id)
	receipt := api.Receipt{Status: status, Leases: make([]api.Lease, len(leases))}
	for i := range leases {
		receipt.Leases[i] = leases[i].Describe()
	}
	return receipt, err
}

// byID indexes the result of a query for leases, and passes on its error.
func byID(leases []core.Lease, err error) (map[market.LeaseID]core.Lease, error) {
	byID := make(map[market.LeaseID]core.Lease, len(leases))
	for _, lease := range leases {
		byID[lease.ID] = lease
	}
	return byID, err
}
