package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// A co-allocation is a set of leases that are reserved for the same instant. The lead lease runs the
// tasks, and the others only keep their nodes. If one ends, all are stopped.

const (
	// A reservation is late after lateGrace, and given up after coAllocationTimeout.
	lateGrace, coAllocationTimeout = 30 * time.Second, 3 * time.Minute
)

// buyCoAllocation opens the leases of a co-allocation, all or none.
func (c *Core) buyCoAllocation(now time.Time, group *group, purchase planning.Purchase) bool {
	stage := group.stage
	var total units.Credits
	bySite := map[string]units.Credits{}
	for _, m := range purchase.Members {
		hold := planning.LeaseRate(m.Offer, m.Shape, 1).Cost(purchase.Paid + m.Offer.Overhead)
		total, bySite[m.Site] = total+hold, bySite[m.Site]+hold
		if total > c.canHold(stage.app) || bySite[m.Site] > c.canHoldAt(stage.app, c.site(SiteID{stage.app.Grid, m.Site})) {
			return false
		}
	}
	lead := c.lastLease + 1
	for _, m := range purchase.Members {
		part := purchase
		part.Site, part.Offer, part.Shape = m.Site, m.Offer, m.Shape
		l := c.buy(now, group, part)
		l.Lead, l.Members, l.Ranks, l.Speed, l.HeartbeatTimeout = lead, len(purchase.Members), purchase.Shape.Ranks, purchase.Offer.Speed, 0
		l.Reserved, l.LatePenalty = l.expectedStart, m.Offer.LatePenalty
		l.site.hadReservation = true
		l.StartBy, l.Unproved = l.Reserved.Add(coAllocationTimeout), true
	}
	return true
}

// members gives the open leases of a lease's co-allocation, the lead first.
func (l *lease) members() []*lease {
	return slices.DeleteFunc(slices.Clone(l.app.leases), func(other *lease) bool { return other.Lead != l.Lead })
}

func (l *lease) follows() bool { return l.Lead != 0 && l.Lead != l.ID }

// assembled reports whether every lease of a co-allocation runs. It stops them all if that can no longer happen.
func (c *Core) assembled(now time.Time, l *lease) bool {
	members := l.members()
	ready := !slices.ContainsFunc(members, func(m *lease) bool { return m.hosts == nil })
	broken := len(members) < l.Members || slices.ContainsFunc(members, func(m *lease) bool {
		return m.stopping() || m.Unproved && (now.After(m.Reserved.Add(lateGrace)) && !m.granted || !ready && now.After(m.StartBy))
	})
	for _, m := range members {
		if broken {
			c.stop(m)
		} else if ready && m.Unproved {
			m.Unproved = false
			c.saveLease(m)
		}
	}
	return ready && !broken
}

// coAllocatedHosts gives the hosts of all the members, or nil until each member has reported its hosts.
func (l *lease) coAllocatedHosts() (hosts []wire.Host) {
	for _, m := range l.members() {
		if m.hosts == nil {
			return nil
		}
		hosts = append(hosts, m.hosts...)
	}
	return hosts
}

// settleCoAllocation stops the rest of a co-allocation. One that never came together is free, and a site that started late pays its penalty.
func (c *Core) settleCoAllocation(l *lease) {
	for _, m := range l.members() {
		c.stop(m)
	}
	if l.Unproved {
		l.Refund, l.Charge = l.Refund+l.Charge, 0
	} else if l.Started.After(l.Reserved.Add(lateGrace)) {
		l.Compensation = min(units.Credits(float64(l.Charge)*l.LatePenalty), l.Charge)
		l.Charge -= l.Compensation
	}
}

// releaseReservationsBehind stops the reservations that were placed after a lease which has
// ended far sooner than planned. The next plan can reserve an earlier time.
func (c *Core) releaseReservationsBehind(now time.Time, ended *lease) {
	if !ended.site.hadReservation {
		return
	}
	for _, l := range ended.site.leases {
		if wait := l.Reserved.Sub(now); l.Cluster == ended.Cluster && l.ID > ended.ID && wait > coAllocationTimeout && ended.expectedEnd.Sub(now) > wait/2 {
			c.stop(l)
		}
	}
}

// asCoAllocation restates the view of a lead as that of its whole co-allocation.
func (l *lease) asCoAllocation(now time.Time, view planning.Lease) planning.Lease {
	view.Site, view.Cluster, view.Ranks = planning.JointSite, planning.JointCluster, l.Ranks
	view.Cores, view.Rate, view.Held = 0, 0, 0
	for _, m := range l.members() {
		view.Cores, view.Rate, view.Held = view.Cores+m.Cores, view.Rate+m.Rate, view.Held+m.Rate.Cost(m.Paid-m.elapsed(now))
	}
	return view
}
