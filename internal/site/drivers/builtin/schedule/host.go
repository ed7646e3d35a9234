package schedule

import (
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/units"
)

// Host keeps the built-in sites of several grids from selling one machine twice. The sites of one grid divide the
// machine as their file says. Those of two grids that have one name are the same cores. It is safe for concurrent use.
type Host struct {
	mutex   sync.Mutex
	tenants []*Tenant
	// waiting has the tenants that hold a job for the others, the first to come first.
	waiting []*Tenant
}

// Tenant is a site on a Host.
type Tenant struct {
	Grid, Name string
	// Size is what the site sells. Machine is what the host has, with at least the cores that the site's grid sells of it.
	Size, Machine units.Resources
	host          *Host
	// taken is what its jobs have, or wait for in its own queue.
	taken units.Resources
}

// Join makes a site share a host with its other tenants, until [Site.Quit].
func (s *Site) Join(host *Host, tenant Tenant) {
	host.mutex.Lock()
	defer host.mutex.Unlock()
	tenant.host, s.tenant = host, &tenant
	host.tenants = append(host.tenants, s.tenant)
}

// Quit ends the sharing of a host.
func (s *Site) Quit() {
	if t := s.tenant; t != nil {
		t.host.mutex.Lock()
		defer t.host.mutex.Unlock()
		t.host.tenants, t.host.waiting, s.tenant = without(t.host.tenants, t), without(t.host.waiting, t), nil
	}
}

func without(tenants []*Tenant, t *Tenant) []*Tenant {
	return slices.DeleteFunc(tenants, func(other *Tenant) bool { return other == t })
}

// note records what a tenant has, and whether it still holds a job.
func (t *Tenant) note(taken units.Resources, holds bool) {
	t.host.mutex.Lock()
	defer t.host.mutex.Unlock()
	t.taken = t.within(taken)
	if !holds {
		t.host.waiting = without(t.host.waiting, t)
	}
}

// within leaves out what waits in the site's own queue, beyond its size.
func (t *Tenant) within(asked units.Resources) units.Resources {
	return units.Resources{Cores: min(asked.Cores, t.Size.Cores), Memory: min(asked.Memory, t.Machine.Memory), GPUs: asked.GPUs}
}

// take lets a tenant have this much in all, if the others leave it and none that needs it has waited longer.
func (t *Tenant) take(wanted units.Resources) bool {
	h := t.host
	h.mutex.Lock()
	defer h.mutex.Unlock()
	wanted = t.within(wanted)
	for _, earlier := range h.waiting {
		if earlier == t {
			break
		}
		if t.competesWith(earlier) {
			return t.wait()
		}
	}
	if !t.fits(wanted) {
		return t.wait()
	}
	t.taken, h.waiting = wanted, without(h.waiting, t)
	return true
}

func (t *Tenant) wait() bool {
	if !slices.Contains(t.host.waiting, t) {
		t.host.waiting = append(t.host.waiting, t)
	}
	return false
}

// competesWith reports whether what one tenant takes may keep the other waiting.
func (t *Tenant) competesWith(other *Tenant) bool {
	sold := 0
	for _, each := range t.host.tenants {
		sold += each.Size.Cores
	}
	return t.Grid != other.Grid && (t.Name == other.Name || sold > max(t.Machine.Cores, other.Machine.Cores))
}

func (t *Tenant) fits(wanted units.Resources) bool {
	onSite, siteCores, machineCores, shared := wanted.Cores, t.Size.Cores, t.Machine.Cores, false
	onMachine := wanted
	for _, other := range t.host.tenants {
		if other == t || other.taken.Cores == 0 {
			continue
		}
		onMachine = onMachine.Plus(other.taken)
		if other.Grid == t.Grid {
			continue
		}
		// Each site numbers the devices from zero, so two would hand out the same ones.
		if wanted.GPUs > 0 && other.taken.GPUs > 0 {
			return false
		}
		shared, machineCores = true, max(machineCores, other.Machine.Cores)
		if other.Name == t.Name {
			onSite, siteCores = onSite+other.taken.Cores, max(siteCores, other.Size.Cores)
		}
	}
	return !shared || onSite <= siteCores && onMachine.Cores <= machineCores && onMachine.Memory <= t.Machine.Memory
}
