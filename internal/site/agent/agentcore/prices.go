package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// prices is one cluster's tariff, and its recent prices.
type prices struct {
	*market.Pricer
	// history is in order of time, and ends with the present price.
	history []pastPrice
}

// pastPrice is a price, and the last moment at which it was known to apply.
type pastPrice struct {
	price units.Credits
	until time.Time
}

// pricesOf gives the prices of a cluster, or of one kind of its nodes. It is nil if the site has no such cluster.
func (a *Agent) pricesOf(name string) *prices {
	if a.prices[name] == nil {
		if cluster, known := a.site.Cluster(name); known {
			a.prices[name] = &prices{Pricer: a.site.Pricer(cluster)}
		}
	}
	return a.prices[name]
}

// reprice takes in a cluster's latest load, and reports whether its price has changed.
func (a *Agent) reprice(cluster string) bool {
	p := a.pricesOf(cluster)
	if p == nil {
		return false
	}
	p.Observe(a.now, a.expectedLoad(cluster))
	price, last := p.Price(a.now), len(p.history)-1
	if last >= 0 {
		p.history[last].until = a.now
		if p.history[last].price == price {
			return false
		}
	}
	// A lease may arrive well after the offer that it was bought on has expired.
	outdated := func(old pastPrice) bool { return a.now.Sub(old.until) > 2*a.offerLifetime() }
	p.history = append(slices.DeleteFunc(p.history, outdated), pastPrice{price, a.now})
	return true
}

// leastPrice is the lowest price at which a new lease can have been bought.
// A lease from an earlier incarnation need only meet the tariff's lowest price.
func (a *Agent) leastPrice(terms wire.Terms, fresh bool) units.Credits {
	p := a.pricesOf(terms.Cluster)
	if p == nil {
		return 0
	}
	least := p.Least()
	if fresh && len(p.history) > 0 {
		least = p.Price(a.now)
		for i, old := range p.history {
			onOffer := i == len(p.history)-1 && a.offersLeft() > 0
			if onOffer || a.now.Sub(old.until) <= 2*a.offerLifetime() {
				least = min(least, old.price)
			}
		}
	}
	return market.Offer{Price: least, Premiums: a.site.Premiums}.For(terms.Class, terms.Program.Exclusive).Price
}
