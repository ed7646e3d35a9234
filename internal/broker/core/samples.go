package core

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// Sample is a point in the history of a grid's prices and loads.
type Sample struct {
	Grid GridID
	api.Sample
}

// sample notes each change of a price at once, and of a load at most once a minute.
func (c *Core) sample(now time.Time, s *site) {
	const loadGap, longestGap = time.Minute, time.Hour
	loadDue := now.Sub(s.sampled) >= max(loadGap, s.silenceLimit)
	if loadDue {
		s.sampled = now
	}
	for _, offer := range s.catalogue.Offers {
		last, price := s.samples[offer.Cluster], s.current(now, offer).Price
		if price == last.Price && !loadDue {
			continue
		}
		next := api.Sample{
			At: now, Site: s.id.Name, Cluster: offer.Cluster, Price: price,
			Cores: len(offer.Nodes) * offer.NodeSize.Cores, BusyCores: s.busyCores(offer),
		}
		if price != last.Price || next.BusyCores != last.BusyCores || now.Sub(last.At) >= longestGap {
			s.samples[offer.Cluster], c.unsaved.samples = next, append(c.unsaved.samples, Sample{s.id.Grid, next})
		}
	}
}

// busyCores counts the cores that the site's own users and running leases take.
func (s *site) busyCores(offer market.Offer) (busy int) {
	for _, node := range offer.Nodes {
		busy += node.BusyCores(offer.NodeSize)
	}
	for _, l := range s.leases {
		if l.Cluster == offer.Cluster && l.started() {
			busy += l.Cores
		}
	}
	// Leases that take turns have the same cores.
	return min(busy, len(offer.Nodes)*offer.NodeSize.Cores)
}
