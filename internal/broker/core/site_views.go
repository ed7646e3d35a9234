package core

import (
	"cmp"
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

func (s *site) describe(now time.Time) api.Site {
	site := api.Site{Name: s.id.Name, Manager: s.catalogue.Manager, MaxCores: s.catalogue.MaxCores, Allocation: s.allocation, Data: s.catalogue.Data, CannotConfine: s.catalogue.CannotConfine, Health: "up", Problem: s.problem, Clusters: []api.Cluster{}}
	for _, offer := range s.catalogue.Offers {
		cluster := api.Cluster{
			Name: offer.Cluster, Nodes: len(offer.Nodes), CoresPerNode: offer.NodeSize.Cores, Memory: offer.NodeSize.Memory,
			MemBandwidth: offer.NodeSize.Bandwidth, Disk: offer.NodeSize.Disk, Speed: offer.Speed, Price: s.current(now, offer).Price, MaxLease: units.Seconds(offer.MaxPaid),
			BusyCores: s.busyCores(offer), Classes: map[market.Class]units.Credits{}, Auction: units.Seconds(offer.Auction), Reserves: offer.Reserves,
			GPUs: offer.NodeSize.GPUs, GPUPrice: offer.GPUPrice, GPUType: offer.GPUType, KeptForGPUs: offer.KeptForGPUs,
			WholeNodes: offer.WholeNodes, Weights: offer.Weights, Labels: offer.Labels,
			Load: offer.Load, Wait: units.Seconds(s.queues.expect(now, offer.Cluster)),
		}
		for _, change := range offer.Later {
			if at := s.offered.Add(change.In); at.After(now) {
				cluster.NextPrice = &api.PriceChange{At: at.Round(time.Second), Price: change.Price}
				break
			}
		}
		for _, class := range append([]market.Class{market.Deadline}, offer.Classes...) {
			cluster.Classes[class] = s.current(now, offer).For(class, false).Price
		}
		site.Clusters, site.Problem = append(site.Clusters, cluster), cmp.Or(site.Problem, s.whyUnavailable(now, offer))
	}
	if s.away(now) {
		site.Health = "away"
	} else if site.Problem != "" {
		site.Health = "failing"
	}
	return site
}
