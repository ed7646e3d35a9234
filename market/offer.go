package market

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Offer is what one cluster sells now.
type Offer struct {
	Cluster string `json:"cluster"`
	// Price is in credits per core-hour. A lease locks it.
	Price units.Credits `json:"price"`
	// Speed is the site's claim, against a reference of 1. It is only a prior.
	Speed float64 `json:"speed"`
	// NodeSize is what each node has.
	NodeSize units.Resources `json:"node_size"`
	// Nodes lists the nodes that are up.
	Nodes []Node `json:"nodes"`
	// StartDelay is the time from buying a lease on free nodes to its start.
	StartDelay time.Duration `json:"start_delay"`
	// MaxPaid is the longest lease on sale. Zero is no limit.
	MaxPaid time.Duration `json:"max_paid,omitempty"`
	// Lifetime is how long the offer stands once it is received. Times in an
	// offer are relative, so that a site's clock need not agree with the broker's.
	Lifetime time.Duration `json:"lifetime"`
}

// Node is one node's free capacity over time.
type Node struct {
	Name string `json:"name"`
	// Busy is what the site's own users take. It leaves out the leases of the
	// broker that the offer is made to, which knows them better.
	Busy []Use `json:"busy,omitempty"`
}

// Use is a part of a node that is taken for a while yet.
type Use struct {
	units.Resources
	For time.Duration `json:"for"`
}
