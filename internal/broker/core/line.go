package core

import (
	"cmp"
	"fmt"
	"math"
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

const unbounded = math.MaxInt32

type lineID struct {
	cluster string
	account market.Account
}

// queueID names an account's part of a cluster's queue.
type queueID struct {
	site *site
	lineID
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

// queueRoom is how many more leases an application may queue on a cluster, and how many of those are for idle cores.
// The leases of the applications that it overtakes do not count.
func (s *site) queueRoom(offer market.Offer, of place) (room, forIdle int) {
	idle, queued, overtaken := s.coresOnSale(offer), 0, map[*application]bool{}
	for _, l := range s.leases {
		switch {
		case l.Cluster != offer.Cluster:
		case l.started() || l.app.Account != of.app.Account:
			idle -= l.Cores
		default:
			if _, known := overtaken[l.app]; !known {
				overtaken[l.app] = of.overtakes(l.app.standing())
			}
			if !overtaken[l.app] {
				queued++
			}
		}
	}
	if idle < 0 || s.atJobLimit() {
		idle = 0
	}
	room = mostQueued
	if offer.Contested() {
		// There the cores go to whoever has queued longest.
		room = max(room, s.catalogue.MaxJobs/2)
	}
	return room + idle - queued, max(idle-queued, 0)
}

func (s *site) atJobLimit() bool {
	return s.catalogue.MaxJobs > 0 && len(s.leases) >= s.catalogue.MaxJobs
}

// roomFor gives how many leases an application may buy on a cluster, and the places that are before its own in the line.
// There is no bound for one that somebody sits waiting for, nor for an account's only one, unless the account has lately had to give way.
func (c *Core) roomFor(now time.Time, s *site, app *application, offer market.Offer) (room int, ahead []place) {
	id, own := lineID{offer.Cluster, app.Account}, place{app: app, standing: app.standing()}
	at, _ := slices.BinarySearchFunc(s.lines[id], own, place.compare)
	ahead = slices.DeleteFunc(slices.Clone(s.lines[id][:at]), func(p place) bool { return p.app == app || p.outdated() })
	others := len(ahead) > 0 || slices.ContainsFunc(s.leases, func(l *lease) bool {
		return l.app != app && l.app.Account == app.Account && l.Cluster == offer.Cluster && !l.started()
	})
	if app.Open || app.Interactive || offer.Auction > 0 || !others && now.Sub(c.use.gaveWay[queueID{s, id}]) > useHalfLife {
		return unbounded, nil
	}
	room, _ = s.queueRoom(offer, own)
	return room - len(ahead), ahead
}

// waitInLine is how long an application with no lease would wait for its account's others on a cluster, or zero if it can buy there now.
func (c *Core) waitInLine(now time.Time, s *site, app *application, offer market.Offer) time.Duration {
	if len(app.leases) > 0 {
		return 0
	}
	room, ahead := c.roomFor(now, s, app, offer)
	if room > 0 {
		return 0
	}
	work, accounts := 0.0, map[market.Account]bool{app.Account: true}
	for _, p := range ahead {
		work += p.work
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

// lineUp takes out of a plan the purchases for which the queues have no room, and puts the application in line for them.
// It reports whether that leaves it with no lease. One whose deadline is near buys them all.
func (c *Core) lineUp(now time.Time, app *application, proposal planning.Proposal) bool {
	if !app.hasSlack(now) {
		return false
	}
	room, work, leases := map[queueID]int{}, map[queueID]float64{}, len(app.leases)
	for i := range proposal.Parts {
		part := &proposal.Parts[i]
		part.Purchases = slices.DeleteFunc(part.Purchases, func(p planning.Purchase) bool {
			if p.Members != nil {
				return false
			}
			q := queueID{c.site(SiteID{app.Grid, p.Site}), lineID{p.Offer.Cluster, app.Account}}
			if _, known := room[q]; !known {
				if room[q], _ = c.roomFor(now, q.site, app, p.Offer); room[q] < unbounded {
					room[q] += c.newContest(now, app, q.site, p.Offer).slotsDue()
				}
			}
			room[q]--
			if room[q] < 0 {
				work[q] += float64(p.Shape.Nodes*planning.LeaseUse(p.Offer, p.Shape, p.Slots).Cores) * (p.End - p.StartsIn + p.Offer.StartDelay).Seconds()
			}
			return room[q] < 0
		})
		leases += len(part.Purchases)
	}
	for q, amount := range work {
		app.plan.linedUp = now
		line, own := q.site.lines[q.lineID], place{app, app.standing(), amount, now}
		if at, found := slices.BinarySearchFunc(line, own, place.compare); found {
			line[at] = own
		} else {
			q.site.lines[q.lineID] = slices.Insert(line, at, own)
		}
	}
	app.plan.parked = len(work) > 0 && leases == 0
	if app.plan.parked {
		app.plan.reason = fmt.Sprintf("it waits for its turn behind other applications of account %s, which fill the queue", app.Account)
	}
	return app.plan.parked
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
		room, forIdle := len(line), 0
		if offer, offered := s.offer(id.cluster); offered {
			room, forIdle = s.queueRoom(offer, line[0])
		}
		for i, p := range line {
			plan := &p.app.plan
			plan.parked = plan.parked && i > 0
			switch {
			case plan.pending:
			case i < forIdle, i < room && len(p.app.leases) == 0, !p.app.hasSlack(now):
				plan.stale = true
			case i < room:
				plan.requestReplan(soon)
			}
		}
	}
}
