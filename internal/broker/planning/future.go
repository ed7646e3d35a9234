package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
)

// after gives the snapshot as it should be once some time has passed. Its sites are its own to change.
// The sites' own users are taken to be as busy as now, since new jobs follow those that end.
func (s Snapshot) after(wait time.Duration) Snapshot {
	s.Now, s.Sites = s.Now.Add(wait), slices.Clone(s.Sites)
	s = s.withUpsets()
	for i := range s.Sites {
		s.Sites[i].Clusters = slices.Clone(s.Sites[i].Clusters)
	}
	s.waited += wait
	s.eachCluster(func(c *Cluster) {
		if wait > 0 && len(c.Later) > 0 {
			c.Price = c.PriceIn(c.Age + s.waited)
		}
		c.Taken = slices.Clone(c.Taken)
		for i := range c.Taken {
			c.Taken[i].For = max(c.Taken[i].For-wait, 0)
		}
	})
	return s
}

func (s Snapshot) eachCluster(change func(*Cluster)) {
	for i := range s.Sites {
		for j := range s.Sites[i].Clusters {
			change(&s.Sites[i].Clusters[j])
		}
	}
}

// take counts a purchase of one stage against the others, for a while.
func (s *Snapshot) take(purchase Purchase, until time.Duration) {
	if purchase.Members != nil {
		for _, m := range purchase.Members {
			s.take(Purchase{Site: m.Site, Offer: m.Offer, Shape: m.Shape, Slots: 1, Share: purchase.Share}, until)
		}
		return
	}
	site := &s.Sites[slices.IndexFunc(s.Sites, func(site Site) bool { return site.Name == purchase.Site })]
	site.Jobs++
	cluster := &site.Clusters[slices.IndexFunc(site.Clusters, func(c Cluster) bool { return c.Cluster == purchase.Offer.Cluster })]
	// What has ended by then must not crowd the nodes that this is laid on.
	cluster.Taken = slices.DeleteFunc(cluster.Taken, func(t Taken) bool { return t.Stage == 0 && t.For <= until-purchase.End })
	for range purchase.Shape.Nodes {
		cluster.Taken = append(cluster.Taken, Taken{Use: market.Use{Resources: LeaseUse(purchase.Offer, purchase.Shape, purchase.Slots), For: until}})
	}
}

// withUpsets gives the snapshot with the draws that its pools need.
func (s Snapshot) withUpsets() Snapshot {
	if s.quiet == nil {
		s.quiet, s.busy = drawUpsets(s.Policy.Quiet), drawUpsets(s.Policy.Busy)
	}
	return s
}
