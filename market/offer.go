package market

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// MaxCores bounds the cores of one lease, so that no price can overflow.
const MaxCores = 1 << 20

// MaxPrice bounds a price per core-hour or GPU-hour, for the same reason.
const MaxPrice units.Credits = math.MaxInt64 / MaxCores / 2

// MaxLoad bounds the load of an offer.
const MaxLoad = 1000

// Offer is what one cluster sells now.
type Offer struct {
	Cluster string `json:"cluster"`
	// Price is in credits per core-hour or, with Weights, per billing-unit-hour. A lease locks it.
	Price units.Credits `json:"price"`
	// GPUPrice comes on top, in credits per GPU-hour.
	GPUPrice units.Credits `json:"gpu_price,omitempty"`
	// Later has the changes of Price that a tariff foresees, in order.
	Later []Change `json:"later,omitempty"`
	// Auction, if set, is how often leases are sold to the highest bidders. Price is then the reserve price.
	Auction  time.Duration `json:"auction,omitempty"`
	Premiums Premiums      `json:"premiums,omitzero"`
	// Classes lists the classes of service that the local manager enforces.
	Classes []Class `json:"classes,omitempty"`
	// Reserves says that the cluster takes advance reservations. LatePenalty is the part of the
	// charge, from 0 to 1, that the site refunds if it starts a reservation late.
	Reserves    bool    `json:"reserves,omitempty"`
	LatePenalty float64 `json:"late_penalty,omitempty"`
	// Speed is the site's claim, against a reference of 1. It is only a prior.
	Speed float64 `json:"speed"`
	// NodeSize is what each node has.
	NodeSize units.Resources `json:"node_size"`
	// Nodes lists the nodes that are up.
	Nodes []Node `json:"nodes"`
	// Load forecasts the share of the cores that the site's own users and leases
	// will want. Leases that wait count too, so it may pass 1.
	Load float64 `json:"load,omitempty"`
	// StartDelay is the time from buying a lease on free nodes to its start.
	StartDelay time.Duration `json:"start_delay"`
	// MaxPaid is the longest lease on sale. Zero is no limit.
	MaxPaid time.Duration `json:"max_paid,omitempty"`
	// MaxNodes is the most nodes of one lease. Zero is no limit.
	MaxNodes int `json:"max_nodes,omitempty"`
	// CoresOnly says that the manager knows nothing of memory bandwidth. A lease with a
	// threshold then takes the same share of a node's cores as of its bandwidth.
	CoresOnly bool `json:"cores_only,omitempty"`
	// WholeNodes says that a lease takes, and pays for, all of each node that it is on.
	WholeNodes bool `json:"whole_nodes,omitempty"`
	// CoreStep, if set, says that a lease gets its cores in multiples of this, as of whole sockets.
	// It is above NodeSize.Cores where the manager gives more of a node than is on sale.
	CoreStep int `json:"core_step,omitempty"`
	// Weights, if set, is how the manager bills. Corrections has the leases that it billed otherwise than was foreseen.
	Weights     *Weights     `json:"weights,omitempty"`
	Corrections []Correction `json:"corrections,omitempty"`
	// Overhead is how much longer than its paid time a lease may be billed, as its job starts and ends. Its hold covers that too.
	Overhead time.Duration `json:"overhead,omitempty"`
	// CoreMemory is the most memory that a lease may have for each of its cores. One that needs more takes more cores. Zero is no limit.
	CoreMemory units.Bytes `json:"core_memory,omitempty"`
	// GPUType is that of all its GPUs.
	GPUType GPUType `json:"gpu_type,omitempty"`
	// KeptForGPUs says that the site has other nodes for tasks that need no GPU.
	KeptForGPUs bool `json:"kept_for_gpus,omitempty"`
	// TiedGPUs says that the manager gives each GPU with an equal part of its node's cores.
	TiedGPUs bool     `json:"tied_gpus,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	// Lifetime is how long the offer stands once it is received. Times in an
	// offer are relative, so that a site's clock need not agree with the broker's.
	Lifetime time.Duration `json:"lifetime"`
}

// Change is a price that applies once some time has passed.
type Change struct {
	In    time.Duration `json:"in"`
	Price units.Credits `json:"price"`
}

// maxChanges is above what any tariff foresees.
const maxChanges = 20 * MaxPeriods

func (c Change) outOfRange() bool {
	return c.In < 0 || c.In > units.MaxDuration || c.Price < 0 || c.Price > MaxPrice
}

// PriceIn gives the price that is foreseen some time after the offer was made.
func (o Offer) PriceIn(wait time.Duration) units.Credits {
	price := o.Price
	for _, change := range o.Later {
		if change.In <= wait {
			price = change.Price
		}
	}
	return price
}

// Contested reports whether the site's own users take any of the cluster, or wait for it.
func (o Offer) Contested() bool {
	return slices.ContainsFunc(o.Nodes, func(n Node) bool { return len(n.Busy) > 0 })
}

// Node is one node's free capacity over time.
type Node struct {
	Name string `json:"name"`
	// Busy is what the site's own users take. It leaves out the leases of the
	// broker that the offer is made to, which knows them better.
	Busy []Use `json:"busy,omitempty"`
}

// BusyCores counts the cores that the site's own users take of a node of this size.
func (n Node) BusyCores(size units.Resources) (busy int) {
	for _, use := range n.Busy {
		if use.After == 0 {
			busy += use.Cores
		}
	}
	return min(busy, size.Cores)
}

// Use is a part of a node that is taken for a while yet.
type Use struct {
	units.Resources
	For time.Duration `json:"for"`
	// After is zero, or else the wait until a job that is queued or reserved begins this use. For counts from the offer too.
	After time.Duration `json:"after,omitempty"`
}

// Check reports an offer that cannot be priced or planned with.
func (o Offer) Check() error {
	switch {
	case o.NodeSize.Cores < 1 || max(o.NodeSize.Cores, o.NodeSize.GPUs) > MaxCores || o.NodeSize.Negative() || o.NodeSize.Bandwidth > units.MaxBandwidth:
		return fmt.Errorf("a node cannot have %+v", o.NodeSize)
	case min(o.Price, o.GPUPrice) < 0 || max(o.Price, o.GPUPrice) > MaxPrice:
		return fmt.Errorf("the price %s, or %s for a GPU, is out of range", o.Price, o.GPUPrice)
	case !(o.Speed >= 1e-6 && o.Speed <= 1e6):
		return fmt.Errorf("the speed %v is out of range", o.Speed)
	case !(o.Load >= 0 && o.Load <= MaxLoad):
		return fmt.Errorf("the load %v is out of range", o.Load)
	case min(o.StartDelay, o.MaxPaid, o.Lifetime, o.Auction) < 0 || max(o.StartDelay, o.Auction) > units.MaxDuration:
		return errors.New("a time is out of range")
	case !(o.LatePenalty >= 0 && o.LatePenalty <= 1):
		return fmt.Errorf("the penalty %v is out of range", o.LatePenalty)
	case len(o.Later) > maxChanges || slices.ContainsFunc(o.Later, Change.outOfRange):
		return errors.New("the later prices are out of range")
	}
	for _, node := range o.Nodes {
		for _, use := range node.Busy {
			if use.Negative() || min(use.For, use.After) < 0 {
				return fmt.Errorf("the use of node %q is negative", node.Name)
			}
		}
	}
	return cmp.Or(o.GPUType.Check(), o.checkBilling(), o.Premiums.Check())
}
