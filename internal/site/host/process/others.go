package process

import "github.com/gridbroker/gridbroker/units"

// Others is what a host's other programs use: all but the caller, and this user's leases.
type Others struct {
	// Cores is a mean, so it has fractions.
	Cores  float64
	Memory units.Bytes
}
