package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/sites"
)

// isOwnMachine reports whether a site is a built-in one of a grid that the user brought along.
func (s *site) isOwnMachine() bool {
	return s.id.Grid != SharedGrid && s.catalogue.Manager == string(sites.Builtin)
}

// sharesHost reports whether the agents of two sites of a user's own grids run on one machine.
func (s *site) sharesHost(other *site) bool {
	if s.catalogue.Detached || other.catalogue.Detached {
		return s.home == other.home && s.id.Name == other.id.Name
	}
	return true
}

// leasesOfOtherGrids lists, in order, the leases that a user's other grids have on the machine of a site.
func (c *Core) leasesOfOtherGrids(s *site) (leases []*lease) {
	if !s.isOwnMachine() {
		return nil
	}
	for _, other := range c.sites {
		if other.id.Grid != s.id.Grid && other.isOwnMachine() && s.sharesHost(other) {
			leases = append(leases, other.leases...)
		}
	}
	slices.SortFunc(leases, byLeaseID)
	return leases
}

func byLeaseID(a, b *lease) int { return int(a.ID - b.ID) }
