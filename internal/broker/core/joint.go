package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// A co-allocation is leases that are reserved for one instant. Its lead runs the
// tasks, and the others only hold their nodes. They stand and fall together.

const (
	// A reservation is late after lateGrace, and given up after jointPatience.
	lateGrace, jointPatience = 30 * time.Second, 3 * time.Minute
)

// buyJoint opens the leases of a co-allocation, all or none.
func (c *Core) buyJoint(now time.Time, stage *stage, purchase planning.Purchase) bool {
	var hold units.Credits
	for _, m := range purchase.Members {
		hold += planning.LeaseRate(m.Offer, m.Shape, 1).Cost(purchase.Paid)
	}
	if hold > c.purse(stage.app).free {
		return false
	}
	lead := c.lastLease + 1
	for _, m := range purchase.Members {
		part := purchase
		part.Site, part.Offer, part.Shape = m.Site, m.Offer, m.Shape
		l := c.buy(now, stage, part)
		l.Lead, l.Members, l.Ranks, l.Speed, l.HeartbeatTimeout = lead, len(purchase.Members), purchase.Shape.Ranks, purchase.Offer.Speed, 0
		l.Reserved, l.LatePenalty = l.expectedStart, m.Offer.LatePenalty
		l.StartBy, l.Unproved = l.Reserved.Add(jointPatience), true
	}
	return true
}

// members gives the open leases of a lease's co-allocation, the lead first.
func (l *lease) members() []*lease {
	return slices.DeleteFunc(slices.Clone(l.app.leases), func(other *lease) bool { return other.Lead != l.Lead })
}

func (l *lease) follows() bool { return l.Lead != 0 && l.Lead != l.ID }

// assembled reports whether all of a lease's co-allocation runs. It stops one that cannot any more.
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

// jointHosts gives those of all the members, or nil while one has not told its own.
func (l *lease) jointHosts() (hosts []wire.Host) {
	for _, m := range l.members() {
		if m.hosts == nil {
			return nil
		}
		hosts = append(hosts, m.hosts...)
	}
	return hosts
}

// settleJoint stops the rest of a co-allocation. One that never came together is free, and a site that started late pays its penalty.
func (c *Core) settleJoint(l *lease) {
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

// releaseReservationsBehind gives up those that were put off for a lease which has ended far sooner than foreseen. The next plan reserves anew.
func (c *Core) releaseReservationsBehind(now time.Time, ended *lease) {
	for _, l := range ended.site.leases {
		if wait := l.Reserved.Sub(now); l.Cluster == ended.Cluster && l.ID > ended.ID && wait > jointPatience && ended.expectedEnd.Sub(now) > wait/2 {
			c.stop(l)
		}
	}
}

// asJoint restates the view of a lead as that of its whole co-allocation.
func (l *lease) asJoint(view planning.Lease) planning.Lease {
	view.Site, view.Cluster, view.Ranks, view.Cores, view.Rate = planning.JointSite, planning.JointCluster, l.Ranks, 0, 0
	for _, m := range l.members() {
		view.Cores, view.Rate = view.Cores+m.Cores, view.Rate+m.Rate
	}
	return view
}
