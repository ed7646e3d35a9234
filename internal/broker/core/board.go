package core

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// BoardQuery picks a cluster and a period. Bookings are given for some of its nodes, and for leases that have no node of it.
type BoardQuery struct {
	Site                 SiteID
	Cluster              string
	From, To             time.Time
	FirstNode, NodeCount int
	// Viewer is the account that asks, and empty for an admin.
	Viewer market.Account
}

// mostUnplaced bounds the bookings that are on none of the cluster's nodes.
const mostUnplaced = 2000

// Board gives a cluster's nodes and bookings. The caller supplies the settled leases, which the core does not keep.
// If the site's offers are old, it is asked for new ones, which a later board shows.
func (c *Core) Board(now time.Time, q BoardQuery, settled []Lease) (api.Board, error) {
	s := cmp.Or(c.sites[q.Site], &site{})
	offer, offered := s.offer(q.Cluster)
	if !offered {
		return api.Board{}, refuse(api.CodeNotFound, "there is no cluster %.64q at a site %.64q; `gridbroker sites` lists them", q.Cluster, q.Site.Name)
	}
	c.requestOffers(now, q.Site.Grid, ToGoOn, func(other *site) bool { return other == s })
	places := make(map[string]int, len(offer.Nodes))
	for i, node := range offer.Nodes {
		places[node.Name] = i
	}
	board := api.Board{NodeSize: offer.NodeSize, Nodes: s.nodeUses(offer, places), Bookings: []api.Booking{}, Away: s.away(now), Heard: s.heard}
	if s.catalogue.Refresh > 0 {
		board.LocalAsOf = s.offered.Add(-s.catalogue.Age)
	}
	known := func(node string) bool { _, known := places[node]; return known }
	asked := func(node string) bool {
		return known(node) && places[node] >= q.FirstNode && places[node]-q.FirstNode < q.NodeCount
	}
	unplaced := 0
	book := func(b api.Booking) {
		switch {
		case b.End.Before(q.From) || !b.Start.Before(q.To):
		case slices.ContainsFunc(b.Nodes, asked):
			board.Bookings = append(board.Bookings, b)
		case slices.ContainsFunc(b.Nodes, known):
		case unplaced < mostUnplaced:
			board.Bookings, unplaced = append(board.Bookings, b), unplaced+1
		default:
			board.Partial = true
		}
	}
	for _, node := range offer.Nodes {
		for _, use := range node.Busy {
			if use.Cores > 0 {
				book(api.Booking{State: "local", NodeCount: 1, Nodes: []string{node.Name}, Cores: use.Cores, Start: s.offered.Add(use.After), End: s.offered.Add(use.For)})
			}
		}
	}
	for _, l := range s.leases {
		if l.Cluster != q.Cluster {
			continue
		}
		start, end := l.span(now)
		booking := c.booking(&l.Lease, q.Viewer, start, end)
		booking.Suspended = l.suspended
		book(booking)
		if !l.started() && len(booking.Nodes) == 0 {
			board.Queued++
		}
	}
	for i := range settled {
		book(c.booking(&settled[i], q.Viewer, settled[i].Started, settled[i].Ended()))
	}
	return board, nil
}

// nodeUses gives what is taken of each node. places has the index of each node's name.
func (s *site) nodeUses(offer market.Offer, places map[string]int) []api.NodeUse {
	uses := make([]api.NodeUse, len(offer.Nodes))
	for _, l := range s.leases {
		if l.Cluster != offer.Cluster || !l.started() {
			continue
		}
		for _, node := range l.nodeNames() {
			at, known := places[node]
			if !known {
				continue
			}
			// The end of one turn and the start of the next may be reported apart.
			if use, cores := &uses[at], l.Cores/l.Shape.Nodes; l.suspended || l.TakesTurns && use.Cores+cores > offer.NodeSize.Cores {
				use.SuspendedCores += cores
			} else {
				use.Cores += cores
				use.Bandwidth += l.Shape.Resources.Times(l.Slots).Bandwidth
			}
		}
	}
	for i, node := range offer.Nodes {
		use := &uses[i]
		// What is known of the leases is newer than the offer, so the site's own users can only have the rest.
		leased := min(use.Cores, offer.NodeSize.Cores)
		use.Name, use.LocalCores = node.Name, min(node.BusyCores(offer.NodeSize), offer.NodeSize.Cores-leased)
		use.Cores = leased + use.LocalCores
		for _, local := range node.Busy {
			if local.After == 0 {
				use.Bandwidth += local.Bandwidth
			}
		}
	}
	return uses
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
	if l.TakesTurns {
		end = now.Add(l.limit() - l.elapsed(now))
	}
	if l.expectedEnd.After(now) && l.expectedEnd.After(start) {
		end = earlier(end, l.expectedEnd)
	}
	// It has its nodes until its site says otherwise.
	return start, now.Add(max(end.Sub(now), 0))
}

func (c *Core) booking(l *Lease, viewer market.Account, start, end time.Time) api.Booking {
	nodes := max(l.Shape.Nodes, 1)
	booking := api.Booking{
		State: l.shownState(), Lease: strconv.FormatInt(int64(l.ID), 10), NodeCount: nodes, Nodes: l.nodeNames(), Cores: l.Cores / nodes, Start: start, End: end,
	}
	if app, err := c.find(l.Application); err == nil && (viewer == "" || viewer == app.Account) {
		booking.Application, booking.Name, booking.Job = app.ID.String(), app.Name, l.Job
	}
	return booking
}
