package wire

import "time"

// Record is what the local manager's own accounts say of a lease.
type Record struct {
	// Billed is in the unit of the offer's price: billing units if that has weights, and otherwise cores.
	Billed float64 `json:"billed"`
	// Elapsed is the time that it has billed so far. Final says that no more will come.
	Elapsed time.Duration `json:"elapsed"`
	Final   bool          `json:"final,omitempty"`
}
