package record

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Tickets is a set of tickets, in order. It is replaced, never changed, so copies may share it.
type Tickets []wire.Ticket

// Has reports whether a ticket is in the set.
func (t Tickets) Has(ticket wire.Ticket) bool {
	_, found := slices.BinarySearch(t, ticket)
	return found
}

// Union gives the tickets that are in either set.
func (t Tickets) Union(other Tickets) Tickets {
	if len(other) == 0 {
		return t
	}
	both := slices.Concat(t, other)
	slices.Sort(both)
	return slices.Compact(both)
}

// Without gives the tickets that are not in other.
func (t Tickets) Without(other Tickets) (rest Tickets) {
	for _, ticket := range t {
		if !other.Has(ticket) {
			rest = append(rest, ticket)
		}
	}
	return rest
}
