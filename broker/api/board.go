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
}

// NodeUse is what is taken of a node, by leases and by the site's own users.
type NodeUse struct {
	Name  string `json:"name"`
	Cores int    `json:"cores,omitempty"`
	// LocalCores is the part of Cores that the site's own users have.
	LocalCores int             `json:"local_cores,omitempty"`
	Bandwidth  units.Bandwidth `json:"mem_bandwidth,omitempty"`
}

// Booking is a lease, or a job of the site's own. Future times are forecasts.
type Booking struct {
	// State is a Lease's State, or "local" for a job of the site's own users.
	State string `json:"state"`
	// Application and Name are given only to a caller who may see that application.
	Application string `json:"application,omitempty"`
	Name        string `json:"name,omitempty"`
	// Nodes is empty until it is known where it runs. Cores is for each of them.
	Nodes []string  `json:"nodes,omitempty"`
	Cores int       `json:"cores"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}
