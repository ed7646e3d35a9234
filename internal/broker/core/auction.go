package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// auction collects the bids for a cluster's next time slice. It is not stored, since new plans bid again.
type auction struct {
	bids   []bid
	closes time.Time
	// going is the price at which the last auction closed. Plans use that price until the time outdated.
	going    units.Credits
	outdated time.Time
}

type bid struct {
	*group
	planning.Purchase
}

// placeBid enters a purchase in its cluster's auction, if its cores could be free in the next slice.
func (s *site) placeBid(now time.Time, group *group, purchase planning.Purchase) {
	a, slice := s.auctions[purchase.Offer.Cluster], purchase.Offer.Auction
	if later := purchase.StartsIn - purchase.Preparation; later > slice {
		group.stage.app.plan.due = earlier(group.stage.app.plan.due, now.Add(later))
		return
	}
	if len(a.bids) == 0 {
		a.closes = now.Truncate(slice).Add(slice)
	}
	a.bids = append(a.bids, bid{group, purchase})
	s.auctions[purchase.Offer.Cluster] = a
}

// withdrawBids removes the bids of an application's last plan.
func (c *Core) withdrawBids(app *application) {
	for _, s := range c.grids[app.Grid] {
		for cluster, a := range s.auctions {
			a.bids = slices.DeleteFunc(a.bids, func(b bid) bool { return b.stage.app == app })
			s.auctions[cluster] = a
		}
	}
}

// holdAuctions closes a site's auctions that are due, and buys leases for the winners.
func (c *Core) holdAuctions(now time.Time, s *site) {
	for _, listed := range s.catalogue.Offers {
		a := s.auctions[listed.Cluster]
		if len(a.bids) == 0 || now.Before(a.closes) {
			continue
		}
		reserve := listed.PriceIn(now.Sub(s.offered))
		bids := slices.DeleteFunc(a.bids, func(b bid) bool {
			app := b.stage.app
			return !app.buying() || app.stages[b.stage.number] != b.stage || !b.stage.open() || !b.hasUnstarted()
		})
		sealed := make([]market.Bid, len(bids))
		for i, b := range bids {
			// Bids are compared before the premiums of their classes.
			sealed[i] = market.Bid{
				Cores: b.Shape.Nodes * planning.LeaseUse(listed, b.Shape, b.Slots).Cores,
				Price: min(units.Credits(float64(reserve)*max(b.Bid, 1)), market.MaxPrice),
			}
		}
		won, price := market.Clear(sealed, s.freeCores(listed), reserve)
		next := auction{closes: now.Truncate(listed.Auction).Add(listed.Auction), going: price, outdated: now.Add(2 * listed.Auction)}
		listed.Price = price
		for i, b := range bids {
			if !won[i] {
				// A losing bid enters the next auction, unless a new plan withdraws it.
				next.bids = append(next.bids, b)
			}
			if !won[i] || s.whyUnavailable(now, listed) != "" || !c.buyWon(now, b, listed) {
				b.stage.app.plan.requestReplan(soon)
			}
		}
		s.auctions[listed.Cluster] = next
	}
}

// buyWon buys at an auction's price, if the money still gives the lease the length that its work needs.
func (c *Core) buyWon(now time.Time, b bid, won market.Offer) bool {
	needed := min(b.End-b.StartsIn, max(b.Paid, b.Longest)) - won.Auction
	least := min(b.Paid, won.StartDelay)
	b.Offer, b.StartsIn = won.For(b.stage.app.class(), b.Shape.Exclusive), b.Preparation
	b.Paid = min(b.Paid, planning.LeaseRate(b.Offer, b.Shape, b.Slots).Time(c.canHoldAt(b.stage.app, c.site(SiteID{b.stage.app.Grid, b.Site})))-b.Offer.Overhead)
	return b.Paid > 0 && b.Paid >= least && max(b.Paid, b.Longest) >= needed && c.buy(now, b.group, b.Purchase) != nil
}

// freeCores counts the cores of a cluster that neither the site's own users nor leases take now.
func (s *site) freeCores(offer market.Offer) int {
	free := len(offer.Nodes) * offer.NodeSize.Cores
	for _, node := range offer.Nodes {
		free -= node.BusyCores(offer.NodeSize)
	}
	for _, l := range s.leases {
		if l.Cluster == offer.Cluster && l.takesCores() {
			free -= l.Cores
		}
	}
	return free
}

// current gives an offer at the price that plans should count on now.
func (s *site) current(now time.Time, offer market.Offer) market.Offer {
	offer.Price = offer.PriceIn(now.Sub(s.offered))
	if a := s.auctions[offer.Cluster]; now.Before(a.outdated) {
		offer.Price = max(offer.Price, a.going)
	}
	return offer
}
