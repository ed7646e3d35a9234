package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// prices is one cluster's tariff, and what has lately been asked under it.
type prices struct {
	*market.Pricer
	// asked is in order of time, and ends with the present price.
	asked []asking
}

// asking is a price, and the last moment at which it was known to apply.
type asking struct {
	price units.Credits
	until time.Time
}

// reprice takes in a cluster's latest load, and reports whether its price has changed.
func (a *Agent) reprice(cluster string) bool {
	p := a.prices[cluster]
	if p == nil {
		return false
	}
	p.Observe(a.now, a.expectedLoad(cluster))
	price, last := p.Price(a.now), len(p.asked)-1
	if last >= 0 {
		p.asked[last].until = a.now
		if p.asked[last].price == price {
			return false
		}
	}
	// A lease may arrive well after the offer that it was bought on has expired.
	outdated := func(old asking) bool { return a.now.Sub(old.until) > 2*a.offerLifetime() }
	p.asked = append(slices.DeleteFunc(p.asked, outdated), asking{price, a.now})
	return true
}

// leastPrice is the lowest that a new lease can have been bought at. One that an earlier life took is held to the lowest ever.
func (a *Agent) leastPrice(terms wire.Terms, fresh bool) units.Credits {
	p := a.prices[terms.Cluster]
	if p == nil {
		return 0
	}
	least := p.Least()
	if fresh && len(p.asked) > 0 {
		least = p.Price(a.now)
		for _, old := range p.asked {
			if a.now.Sub(old.until) <= 2*a.offerLifetime() {
				least = min(least, old.price)
			}
		}
	}
	return market.Offer{Price: least, Premiums: a.site.Premiums}.For(terms.Class, terms.Program.Exclusive).Price
}
