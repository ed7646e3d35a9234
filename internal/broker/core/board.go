package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// BoardQuery picks a cluster and a period. Bookings are given for some of its nodes, and for leases that have none yet.
type BoardQuery struct {
	Site                 SiteID
	Cluster              string
	From, To             time.Time
	FirstNode, NodeCount int
	// Viewer is the account that asks, and empty for an admin.
	Viewer market.Account
}

// mostUnplaced bounds the bookings that have no nodes yet.
const mostUnplaced = 200

// Board gives a cluster's nodes and bookings. The caller supplies the settled leases, which the core does not keep.
func (c *Core) Board(now time.Time, q BoardQuery, settled []Lease) (api.Board, error) {
	s := cmp.Or(c.sites[q.Site], &site{})
	offer, offered := s.offer(q.Cluster)
	if !offered {
		return api.Board{}, refuse(api.CodeNotFound, "no cluster %.64q of a site %.64q is on offer", q.Cluster, q.Site.Name)
	}
	board := api.Board{NodeSize: offer.NodeSize, Nodes: make([]api.NodeUse, len(offer.Nodes)), Bookings: []api.Booking{}}
	places := make(map[string]int, len(offer.Nodes))
	asked := func(node string) bool {
		at, known := places[node]
		return known && at >= q.FirstNode && at-q.FirstNode < q.NodeCount
	}
	unplaced := 0
	book := func(b api.Booking) {
		switch {
		case b.End.Before(q.From) || !b.Start.Before(q.To):
		case slices.ContainsFunc(b.Nodes, asked):
			board.Bookings = append(board.Bookings, b)
		case len(b.Nodes) == 0 && unplaced < mostUnplaced:
			board.Bookings, unplaced = append(board.Bookings, b), unplaced+1
		case len(b.Nodes) == 0:
			board.Partial = true
		}
	}
	for i, node := range offer.Nodes {
		local := node.BusyCores(offer.NodeSize)
		places[node.Name], board.Nodes[i] = i, api.NodeUse{Name: node.Name, Cores: local, LocalCores: local}
		for _, use := range node.Busy {
			if use.After == 0 {
				board.Nodes[i].Bandwidth += use.Bandwidth
			}
			if use.Cores > 0 {
				book(api.Booking{State: "local", Nodes: []string{node.Name}, Cores: use.Cores, Start: s.offered.Add(use.After), End: s.offered.Add(use.For)})
			}
		}
	}
	for i := range settled {
		if len(settled[i].Nodes) > 0 {
			book(c.booking(&settled[i], q.Viewer, settled[i].Started, settled[i].Ended()))
		}
	}
	for _, l := range s.leases {
		if l.Cluster != q.Cluster {
			continue
		}
		start, end := l.span(now)
		book(c.booking(&l.Lease, q.Viewer, start, end))
		for _, node := range l.Nodes {
			if at, known := places[node]; known && l.started() {
				board.Nodes[at].Cores += l.Cores / l.Shape.Nodes
				board.Nodes[at].Bandwidth += l.Shape.Resources.Times(l.Slots).Bandwidth
			}
		}
	}
	return board, nil
}

// Ended is when a settled lease left its nodes. It is zero for one that is open, or never started.
func (l *Lease) Ended() time.Time {
	if !l.Settled() || !l.started() {
		return time.Time{}
	}
	return l.Started.Add(l.Elapsed)
}

// span gives when an open lease started and should end, by its plan or else by its paid time.
func (l *lease) span(now time.Time) (start, end time.Time) {
	start = l.Started
	if !l.started() {
		start = now.Add(max(cmp.Or(l.Reserved, l.expectedStart).Sub(now), 0))
	}
	end = start.Add(l.limit())
	if l.expectedEnd.After(now) && l.expectedEnd.After(start) {
		end = earlier(end, l.expectedEnd)
	}
	return start, end
}

func (c *Core) booking(l *Lease, viewer market.Account, start, end time.Time) api.Booking {
	booking := api.Booking{State: l.shownState(), Nodes: l.Nodes, Cores: l.Cores / max(l.Shape.Nodes, 1), Start: start, End: end}
	if app, err := c.find(l.Application); err == nil && (viewer == "" || viewer == app.Account) {
		booking.Application, booking.Name = app.ID.String(), app.Name
	}
	return booking
}
