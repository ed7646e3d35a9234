package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// JointSite and JointCluster name the clusters of a co-allocation together. No real site can have that name.
const JointSite, JointCluster = "(several sites)", "co-allocation"

// Member is one cluster's part in a co-allocation.
type Member struct {
	Site  string
	Offer market.Offer
	Shape wire.Shape
}

// reservable is a node that a co-allocation could have, with all its cores that a task can use.
type reservable struct {
	pool  *pool
	ready time.Duration
}

// jointPool gives, for a task that no cluster holds, one slot on the cheapest of the nodes that can be reserved first.
// To the rest of the planner it is a cluster of one large node. It is nil if all the nodes are too few.
func (p *planner) jointPool() *pool {
	ranks, nodes := Cores(p.Stage, p.Stage.Spread.Ranks), p.reservableNodes()
	slices.SortStableFunc(nodes, func(a, b reservable) int { return cmp.Compare(a.ready, b.ready) })
	// If the sites' caps cannot pay for any choice of nodes, it is the money that is short, not the cores.
	for _, money := range []purse{p.purse(), nil} {
		for last := range nodes {
			if last+1 < len(nodes) && nodes[last+1].ready == nodes[last].ready {
				continue
			}
			if members, speed := p.cheapestOf(nodes[:last+1], ranks, slices.Clone(money)); members != nil {
				return p.poolOf(members, ranks, speed, nodes[last].ready)
			}
		}
	}
	return nil
}

func (p *planner) reservableNodes() (nodes []reservable) {
	oneNode := *p.Stage
	oneNode.Spread.Nodes, oneNode.Spread.MaxRanks = 1, 0
	for i, site := range p.Sites {
		for _, cluster := range site.Clusters {
			oneNode.Spread.Ranks = cmp.Or(p.Stage.Resources.Cores, max(processesOn(cluster.NodeSize, p.Stage), 1))
			// A cluster that sells no more for now still honours the reservations that it has made.
			if !cluster.Reserves || cluster.Auction > 0 || cluster.Unavailable != "" && len(p.Leases) == 0 || p.whyBarred(site, cluster, &oneNode) != "" {
				continue
			}
			pl := &pool{site: site.Name, siteIndex: i, Cluster: cluster, shape: shapeOn(&oneNode, cluster.Offer)}
			pl.Offer = pl.For(p.Class, p.Stage.Spread.Exclusive)
			pl.speed, pl.packedRate = cluster.Speed*float64(pl.shape.Ranks), pl.rate(1)
			// A reservation has no end that is known yet, so it must follow all that is booked.
			for _, n := range p.occupy(pl, units.MaxDuration, newNodeRoom()) {
				var ready time.Duration
				for _, use := range n.ending {
					ready = max(ready, coarse(use.For))
				}
				nodes = append(nodes, reservable{pl, ready})
			}
		}
	}
	return nodes
}

// cheapestOf takes nodes for so many ranks within each site's limits and money, and gives the speed of the slowest.
func (p *planner) cheapestOf(nodes []reservable, ranks int, money purse) (members []Member, speed float64) {
	nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b reservable) int { return cmp.Compare(a.pool.workPrice(), b.pool.workPrice()) })
	places, room, jobs := map[*pool]int{}, map[string]int{}, map[string]int{}
	for _, site := range p.Sites {
		room[site.Name], jobs[site.Name] = cmp.Or(site.MaxCores, market.MaxCores), cmp.Or(site.MaxJobs, len(site.Clusters))
	}
	for _, n := range nodes {
		pl := n.pool
		at, known := places[pl]
		if room[pl.site] < pl.cores(1) || known && members[at].Shape.Nodes == pl.MaxNodes || !known && jobs[pl.site] == 0 {
			continue
		}
		if money.caps(pl.siteIndex) {
			money[pl.siteIndex] -= perSecond(pl.packedRate) * p.predict(p.Unfinished.Nth(0)).Expected.Seconds() * p.level(p.Policy.TargetChance) / pl.Speed
			if money[pl.siteIndex] < 0 {
				continue
			}
		}
		if !known {
			jobs[pl.site]--
			at, places[pl], members = len(members), len(members), append(members, Member{pl.site, pl.Offer, pl.shape})
			members[at].Shape.Nodes, members[at].Shape.Ranks, speed = 0, 0, min(cmp.Or(speed, pl.Speed), pl.Speed)
		}
		share := min(ranks, pl.shape.Ranks)
		members[at].Shape.Nodes, members[at].Shape.Ranks = members[at].Shape.Nodes+1, members[at].Shape.Ranks+share
		room[pl.site], ranks = room[pl.site]-pl.cores(1), ranks-share
		if ranks == 0 {
			return members, speed
		}
	}
	return nil, 0
}

func (p *planner) poolOf(members []Member, ranks int, speed float64, ready time.Duration) *pool {
	// notice is for every site to grant its reservation, beyond the usual time to start a lease.
	const notice = 3 * time.Second
	// gap, in such usual times, follows another job: OAR keeps a minute between two bookings.
	const gap = 10
	offer := market.Offer{Cluster: JointCluster, Speed: speed, NodeSize: units.Resources{Cores: ranks}, Nodes: []market.Node{{}}}
	var rate market.Rate
	for _, m := range members {
		rate += LeaseRate(m.Offer, m.Shape, 1)
		offer.StartDelay, offer.MaxPaid = max(offer.StartDelay, m.Offer.StartDelay), min(cmp.Or(offer.MaxPaid, m.Offer.MaxPaid), cmp.Or(m.Offer.MaxPaid, offer.MaxPaid))
	}
	offer.Price = (units.Credits(rate) + units.Credits(ranks) - 1) / units.Credits(ranks)
	pl := &pool{site: JointSite, siteIndex: len(p.Sites), Cluster: Cluster{Offer: offer, Startup: 2 * offer.StartDelay}, members: members, jobs: 1}
	pl.shape = wire.Shape{Resources: offer.NodeSize, Nodes: 1, Ranks: p.Stage.Spread.Ranks}
	p.prepare(pl)
	if len(p.Leases) == 0 {
		if ready > 0 {
			ready += gap * offer.StartDelay
		}
		pl.add(vacant, max(ready, notice)+4*offer.StartDelay, seat{slots: 1})
	}
	return pl
}
