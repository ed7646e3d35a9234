package api

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Board is what a cluster's nodes do now, and its bookings over some time.
type Board struct {
	NodeSize units.Resources `json:"node_size"`
	Nodes    []NodeUse       `json:"nodes"`
	Bookings []Booking       `json:"bookings"`
	// Partial says that the period had more bookings than are given.
	Partial bool `json:"partial,omitempty"`
	// Queued counts the leases that wait for nodes, in any period.
	Queued int `json:"queued,omitempty"`
	// Away says that the site's agent is silent. The board then shows what was so at Heard, its last report.
	Away  bool      `json:"away,omitempty"`
	Heard time.Time `json:"heard,omitzero"`
	// LocalAsOf is when the batch manager was last asked for the jobs of the site's own users. It is zero if there is none to ask.
	LocalAsOf time.Time `json:"local_as_of,omitzero"`
}

// NodeUse is what is taken of a node, by leases and by the site's own users.
type NodeUse struct {
	Name string `json:"name"`
	// Cores is never more than the node has.
	Cores int `json:"cores,omitempty"`
	// SuspendedCores are those of leases that wait for their next turn on the node. They are not part of Cores.
	SuspendedCores int `json:"suspended_cores,omitempty"`
	// LocalCores is the part of Cores that the site's own users have.
	LocalCores int             `json:"local_cores,omitempty"`
	Bandwidth  units.Bandwidth `json:"mem_bandwidth,omitempty"`
}

// Booking is a lease, or a job of the site's own. Future times are forecasts.
type Booking struct {
	// State is a Lease's State, or "local" for a job of the site's own users.
	State string `json:"state"`
	// Suspended says that a running lease waits for its next turn.
	Suspended bool `json:"suspended,omitempty"`
	// Lease is the lease's id.
	Lease string `json:"lease,omitempty"`
	// Application, Name and Job, the local manager's id, are given only to a caller who may see that application.
	Application string `json:"application,omitempty"`
	Name        string `json:"name,omitempty"`
	Job         string `json:"job,omitempty"`
	// NodeCount is how many nodes it takes, and Cores is for each of them. Nodes is empty until it is known where it runs.
	NodeCount int       `json:"node_count,omitempty"`
	Nodes     []string  `json:"nodes,omitempty"`
	Cores     int       `json:"cores"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
}
