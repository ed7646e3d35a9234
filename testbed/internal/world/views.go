package world

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// Status gives an application's progress, or nothing while the broker is down.
func (b *Broker) Status(id core.ApplicationID) (status api.Status) {
	if b.core != nil {
		status, _ = b.core.Status(b.world.now, id)
	}
	return status
}

// Leases gives the stored leases, in order. In a large world, LeasesOf takes much less memory.
func (b *Broker) Leases() []*core.Lease { return b.store.allLeases() }

// LeasesOf gives the stored leases of an application, in order.
func (b *Broker) LeasesOf(id core.ApplicationID) []*core.Lease { return b.store.boughtBy(id) }

// Attempts gives the stored attempts of an application, in the order that they ended.
func (b *Broker) Attempts(id core.ApplicationID) []core.Attempt { return b.store.attempts[id].all(id) }

// Use counts the cores that jobs hold.
type Use struct{ Local, Leased int }

// Use gives what the site's own users and its leases hold now.
func (s *Site) Use() (use Use) {
	for _, j := range s.manager.jobs {
		use.Leased += j.cores
	}
	for _, j := range s.manager.local {
		use.Local += j.cores
	}
	return use
}
