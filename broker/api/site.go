package api

import (
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Site is a site as its agent last described it.
type Site struct {
	Name    string `json:"name"`
	Manager string `json:"manager"`
	// MaxCores is the most that it sells at a time, of all its clusters. Zero is no limit.
	MaxCores int `json:"max_cores,omitempty"`
	// Allocation caps what the broker's applications spend there together, if it is set.
	Allocation *units.Credits `json:"allocation,omitempty"`
	// Health is "up", "failing" (see Problem) or "away" (its agent is silent).
	Health  string `json:"health"`
	Problem string `json:"problem,omitempty"`
	// Silence is how long the agent of a site that is away has not reported. It is zero if the broker has not heard it since it started.
	Silence units.Seconds `json:"silence_s,omitempty"`
	// Barred says why the site sells nothing to the account that the list was made for.
	Barred string `json:"barred,omitempty"`
	// CannotConfine says why it cannot confine tasks, and so serves one account only.
	CannotConfine string `json:"cannot_confine,omitempty"`
	// Data names the data sets that it holds.
	Data     []string  `json:"data,omitempty"`
	Clusters []Cluster `json:"clusters"`
}

// Cluster is the size, price and load of one cluster.
type Cluster struct {
	Name         string      `json:"name"`
	Nodes        int         `json:"nodes"`
	CoresPerNode int         `json:"cores_per_node"`
	Memory       units.Bytes `json:"memory"`
	// MemBandwidth and Disk are per node too, and zero if they are not stated.
	MemBandwidth units.Bandwidth `json:"mem_bandwidth,omitempty"`
	Disk         units.Bytes     `json:"disk,omitempty"`
	Speed        float64         `json:"speed"`
	// Price is in credits per core-hour.
	Price units.Credits `json:"price"`
	// AllocationLeft is what is neither spent nor held of the allocation that the site's clusters share, if it has one.
	AllocationLeft *units.Credits `json:"allocation_left,omitempty"`
	// GPUs is per node, and GPUPrice in credits per GPU-hour.
	GPUs     int            `json:"gpus_per_node,omitempty"`
	GPUPrice units.Credits  `json:"gpu_price,omitempty"`
	GPUType  market.GPUType `json:"gpu_type,omitempty"`
	// KeptForGPUs says that tasks with no GPU go to the site's other clusters, if they fit one.
	KeptForGPUs bool `json:"kept_for_gpus,omitempty"`
	// Weights is set where Price is for an hour of the local manager's billing unit, not of a core.
	Weights *market.Weights `json:"weights,omitempty"`
	// WholeNodes says that a lease pays for all of each node that it is on.
	WholeNodes bool     `json:"whole_nodes,omitempty"`
	Labels     []string `json:"labels,omitempty"`
	// BilledPerCore times Price is the price of a core-hour on a full node. It is 1 unless the manager bills otherwise than by cores.
	BilledPerCore float64 `json:"billed_per_core"`
	// SmallestLease is the hourly price of a lease for one task of one core, with all that the lease must take.
	SmallestLease units.Credits `json:"smallest_lease"`
	// NextPrice is the next change that its tariff schedules.
	NextPrice *PriceChange `json:"next_price,omitempty"`
	// Classes has the price of each class that it sells.
	Classes map[market.Class]units.Credits `json:"classes"`
	// Auction, if set, is how often it sells to the highest bidders.
	Auction units.Seconds `json:"auction_s,omitempty"`
	// ReservePrice is the least that an auction sells for. Price is above it while the last auction's price stands.
	ReservePrice units.Credits `json:"reserve_price,omitempty"`
	// Reserves says that it can take part in a co-allocation.
	Reserves bool `json:"reserves,omitempty"`
	// BusyCores counts the cores in use, by leases or by the site's own users.
	BusyCores int `json:"busy_cores"`
	// Load forecasts the share of the cores that will be wanted. Leases that wait count too, so it may pass 1.
	Load float64 `json:"forecast_load"`
	// Wait forecasts how much later than its offer shows a lease will start.
	Wait units.Seconds `json:"forecast_wait_s"`
	// Unavailable says why nothing can be bought there now.
	Unavailable string `json:"unavailable,omitempty"`
	// QueuedLeases counts the broker's leases that have yet to start there.
	QueuedLeases int `json:"queued_leases,omitempty"`
	// StartsIn estimates the whole wait of a lease for one core that is bought now: for a free core, in the queue, and for its job to start.
	StartsIn units.Seconds `json:"starts_in_s"`
	// MaxLease is the longest lease that it sells. Zero is no limit.
	MaxLease units.Seconds `json:"max_lease_s,omitempty"`
}

// PriceChange is a price that applies from some moment on.
type PriceChange struct {
	At    time.Time     `json:"at"`
	Price units.Credits `json:"price"`
}

// Sample is a cluster's price and load from some moment on.
type Sample struct {
	At        time.Time     `json:"at"`
	Site      string        `json:"site"`
	Cluster   string        `json:"cluster"`
	Price     units.Credits `json:"price"`
	Cores     int           `json:"cores"`
	BusyCores int           `json:"busy_cores"`
}
