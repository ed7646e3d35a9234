package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Sites describes the sites of a grid that have reported, or have leases and should have reported.
func (c *Core) Sites(now time.Time, grid GridID) []api.Site {
	described := []api.Site{}
	for _, s := range c.grids[grid] {
		if s.known() {
			site := s.describe(now)
			if s.allocation != nil {
				left := c.allocationUse(s.id.Name).free(*s.allocation)
				for i := range site.Clusters {
					site.Clusters[i].AllocationLeft = new(left)
				}
			}
			described = append(described, site)
		}
	}
	return described
}

// SitesFor is Sites, and says which of them do not admit an account.
func (c *Core) SitesFor(now time.Time, grid GridID, account market.Account) []api.Site {
	described := c.Sites(now, grid)
	for i, site := range described {
		// A site that has made no offer has not said whom it admits.
		if s := c.sites[SiteID{grid, site.Name}]; !s.offered.IsZero() {
			described[i].Barred = s.whyNotAdmitted(account)
		}
	}
	return described
}

func (s *site) describe(now time.Time) api.Site {
	site := api.Site{Name: s.id.Name, Manager: s.catalogue.Manager, MaxCores: s.catalogue.MaxCores, Allocation: s.allocation, Data: s.catalogue.Data, CannotConfine: s.catalogue.CannotConfine, Health: "up", Problem: s.problem, Clusters: []api.Cluster{}}
	for _, offer := range s.catalogue.Offers {
		cluster := api.Cluster{
			Name: offer.Cluster, Nodes: len(offer.Nodes), CoresPerNode: offer.NodeSize.Cores, Memory: offer.NodeSize.Memory,
			MemBandwidth: offer.NodeSize.Bandwidth, Disk: offer.NodeSize.Disk, Speed: offer.Speed, Price: s.current(now, offer).Price, MaxLease: units.Seconds(offer.MaxPaid),
			BusyCores: s.busyCores(offer), Classes: map[market.Class]units.Credits{}, Auction: units.Seconds(offer.Auction), Reserves: offer.Reserves,
			GPUs: offer.NodeSize.GPUs, GPUPrice: offer.GPUPrice, GPUType: offer.GPUType, KeptForGPUs: offer.KeptForGPUs,
			WholeNodes: offer.WholeNodes, Weights: offer.Weights, Labels: offer.Labels,
			Load: offer.Load, Wait: units.Seconds(s.queues.expect(now, offer.Cluster)), Unavailable: s.whyUnavailable(now, offer),
		}
		s.describeTerms(now, offer, &cluster)
		for _, change := range offer.Later {
			if at := s.offered.Add(change.In); at.After(now) {
				cluster.NextPrice = &api.PriceChange{At: at.Round(time.Second), Price: change.Price}
				break
			}
		}
		for _, class := range append([]market.Class{market.Deadline}, offer.Classes...) {
			cluster.Classes[class] = s.current(now, offer).For(class, false).Price
		}
		site.Clusters, site.Problem = append(site.Clusters, cluster), cmp.Or(site.Problem, cluster.Unavailable)
	}
	if s.away(now) {
		site.Health = "away"
		if !s.heard.IsZero() {
			site.Silence = units.Seconds(now.Sub(s.heard))
		}
	} else if site.Problem != "" {
		site.Health = "failing"
	}
	return site
}

// describeTerms adds what makes clusters comparable: what a core is billed as, and how long it takes to get one.
func (s *site) describeTerms(now time.Time, offer market.Offer, cluster *api.Cluster) {
	cores := offer.NodeSize.Cores
	least := offer.Takes(units.Resources{Cores: 1}, 0)
	cluster.BilledPerCore = offer.Billed(offer.Takes(units.Resources{Cores: cores}, 0), 1) / float64(cores)
	cluster.SmallestLease = s.current(now, offer).Rate(least).Cost(time.Hour)
	if offer.Auction > 0 {
		cluster.ReservePrice = offer.PriceIn(now.Sub(s.offered))
	}
	for _, l := range s.leases {
		if l.Cluster == offer.Cluster && !l.started() && l.takesCores() {
			cluster.QueuedLeases++
		}
	}
	cluster.StartsIn = cluster.Wait + units.Seconds(max(s.freeIn(now, offer, least.Cores), offer.Auction)+offer.StartDelay)
}

// freeIn estimates when so many of a cluster's cores are next free, on any of its nodes.
func (s *site) freeIn(now time.Time, offer market.Offer, cores int) (wait time.Duration) {
	changes := map[time.Duration]int{0: len(offer.Nodes) * offer.NodeSize.Cores}
	take := func(cores int, from, until time.Time) {
		changes[max(from.Sub(now), 0)] -= cores
		changes[max(until.Sub(now), from.Sub(now), 0)] += cores
	}
	for _, node := range offer.Nodes {
		for _, use := range node.Busy {
			take(use.Cores, s.offered.Add(use.After), s.offered.Add(use.For))
		}
	}
	for _, l := range s.leases {
		if l.Cluster != offer.Cluster || !l.takesCores() {
			continue
		}
		start, end := cmp.Or(l.Started, l.expectedStart), l.expectedEnd
		if !end.After(now) {
			end = now.Add(l.Paid - l.elapsed(now))
		}
		take(l.Cores, start, end)
	}
	free := 0
	for _, wait = range slices.Sorted(maps.Keys(changes)) {
		free += changes[wait]
		if free >= cores {
			break
		}
	}
	return wait
}
