package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// An account keeps only a few leases in the queue of a full cluster. Its other applications wait in a line at
// the broker, where they hold no money, cost the site nothing, and can be put in another order for free.

// mostQueued is how many leases an account may queue on a cluster, beyond those that idle cores are there for.
const mostQueued = 4

type lineID struct {
	cluster string
	account market.Account
}

// place is that of an application in a line. It has one for each cluster that its plan would use.
type place struct {
	app *application
	standing
	// work is what the plan would run there, in core-seconds.
	work float64
	// planned is when that plan was made. A later one replaces the place.
	planned time.Time
}

func (p place) compare(other place) int {
	return cmp.Or(p.standing.compare(other.standing), cmp.Compare(p.app.id(), other.app.id()))
}

// id puts an application that is only quoted after all others.
func (a *application) id() ApplicationID { return cmp.Or(a.ID, 1<<62) }

func (p place) outdated() bool { return !p.app.buying() || !p.app.plan.linedUp.Equal(p.planned) }

// queueRoom is how many more of an account's applications may buy on a cluster. The queued leases of those that
// an application of some standing overtakes do not count.
func (s *site) queueRoom(offer market.Offer, account market.Account, of standing) int {
	room, idle := mostQueued, s.coresOnSale(offer)
	if offer.Contested() {
		// There the cores go to whoever has queued longest.
		room = max(room, s.catalogue.MaxJobs/2)
	}
	for _, l := range s.leases {
		switch {
		case l.Cluster != offer.Cluster:
		case l.started():
			idle -= l.Cores
		case l.app.Account == account && !of.overtakes(l.app.standing()):
			room--
		}
	}
	if s.atJobLimit() {
		idle = 0
	}
	return room + max(idle, 0)
}

func (s *site) atJobLimit() bool {
	return s.catalogue.MaxJobs > 0 && len(s.leases) >= s.catalogue.MaxJobs
}

// mustLineUp reports whether a cluster has no room in its queue for an application, and gives the places before its own.
// One that has leases goes on buying, and so does one that somebody sits waiting for.
func (s *site) mustLineUp(app *application, offer market.Offer) (ahead []place, must bool) {
	if len(app.leases) > 0 || app.Open || app.Interactive {
		return nil, false
	}
	own, line := place{app: app, standing: app.standing()}, s.lines[lineID{offer.Cluster, app.Account}]
	at, _ := slices.BinarySearchFunc(line, own, place.compare)
	room := s.queueRoom(offer, app.Account, own.standing)
	for _, p := range line[:at] {
		if room <= 0 {
			break
		}
		if p.app != app && !p.outdated() {
			room--
		}
	}
	return line[:at], room <= 0
}

// waitInLine is how long an application would wait for its account's others on a cluster, or zero if it can buy there now.
func (s *site) waitInLine(now time.Time, app *application, offer market.Offer) time.Duration {
	ahead, must := s.mustLineUp(app, offer)
	if !must {
		return 0
	}
	work, accounts := 0.0, map[market.Account]bool{app.Account: true}
	for _, p := range ahead {
		if p.app != app && !p.outdated() {
			work += p.work
		}
	}
	for _, l := range s.leases {
		if l.Cluster != offer.Cluster || !l.takesCores() {
			continue
		}
		accounts[l.app.Account] = true
		if l.app.Account == app.Account {
			work += float64(l.Cores) * max(min(l.expectedEnd.Sub(now), l.expectedEnd.Sub(l.expectedStart)), 0).Seconds()
		}
	}
	share := max(float64(max(s.coresOnSale(offer), offer.NodeSize.Cores))/float64(len(accounts)), 1)
	return time.Duration(min(work/share, units.MaxDuration.Seconds()) * float64(time.Second))
}

// lineUp puts an application in line in place of its plan's purchases, if none of their clusters has room for it, and reports whether it did.
func (c *Core) lineUp(now time.Time, app *application, proposal planning.Proposal) bool {
	type queue struct {
		site    *site
		cluster string
	}
	work := map[queue]float64{}
	for _, part := range proposal.Parts {
		for _, p := range part.Purchases {
			if p.Members != nil || p.Offer.Auction > 0 {
				return false
			}
			s := c.site(SiteID{app.Grid, p.Site})
			if _, known := work[queue{s, p.Offer.Cluster}]; !known {
				if _, must := s.mustLineUp(app, p.Offer); !must {
					return false
				}
			}
			work[queue{s, p.Offer.Cluster}] += float64(p.Shape.Nodes*planning.LeaseUse(p.Offer, p.Shape, p.Slots).Cores) * (p.End - p.StartsIn + p.Offer.StartDelay).Seconds()
		}
	}
	if len(work) == 0 || !app.hasSlack(now) {
		return false
	}
	app.plan.linedUp, app.plan.parked = now, true
	app.plan.reason = fmt.Sprintf("it waits its turn behind other applications of account %s, which fill the queue", app.Account)
	for q, amount := range work {
		id, own := lineID{q.cluster, app.Account}, place{app, app.standing(), amount, now}
		if at, found := slices.BinarySearchFunc(q.site.lines[id], own, place.compare); found {
			q.site.lines[id][at] = own
		} else {
			q.site.lines[id] = slices.Insert(q.site.lines[id], at, own)
		}
	}
	return true
}

// advanceLines has those applications planned that now have room in the queue, or no more time to wait.
// The first of a line is planned as often as any other, so that the line moves on to clusters that fall idle.
func (s *site) advanceLines(now time.Time) {
	for id, line := range s.lines {
		line = slices.DeleteFunc(line, place.outdated)
		if len(line) == 0 {
			delete(s.lines, id)
			continue
		}
		s.lines[id] = line
		room := len(line)
		if offer, offered := s.offer(id.cluster); offered {
			room = s.queueRoom(offer, id.account, line[0].standing)
		}
		for i, p := range line {
			plan := &p.app.plan
			plan.parked = plan.parked && i > 0
			if !plan.pending && (i < room || !p.app.hasSlack(now)) {
				plan.stale = true
			}
		}
	}
}
