package market

import (
	"errors"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Weights is how a local manager turns what a job holds into billing units.
type Weights struct {
	// These are the units for each of a job's physical cores, GiB of memory, GPUs and nodes, and for the job as a whole.
	Core float64 `json:"core,omitempty"`
	GiB  float64 `json:"gib,omitempty"`
	GPU  float64 `json:"gpu,omitempty"`
	Node float64 `json:"node,omitempty"`
	Job  float64 `json:"job,omitempty"`
	// Largest bills only the dearest of a job's cores, memory, GPUs and nodes. With GPUsOnTop, the GPUs are added to the dearest of the rest.
	Largest   bool `json:"largest,omitempty"`
	GPUsOnTop bool `json:"gpus_on_top,omitempty"`
	// Factor multiplies the units, once they have been rounded down to a whole number.
	Factor float64 `json:"factor"`
	// A job that asks for no memory gets MemoryPerCore for each core, and MemoryPerNode on each node.
	MemoryPerCore units.Bytes `json:"memory_per_core,omitempty"`
	MemoryPerNode units.Bytes `json:"memory_per_node,omitempty"`
}

// Units gives what is billed for a job that holds so much of each of its nodes.
func (w Weights) Units(use units.Resources, nodes int) float64 {
	memory := float64(use.Memory)
	if memory == 0 {
		memory = float64(w.MemoryPerCore)*float64(use.Cores) + float64(w.MemoryPerNode)
	}
	cores, gib, gpus := w.Core*float64(use.Cores), w.GiB*memory/float64(units.GiB), w.GPU*float64(use.GPUs)
	each := cores + gib + gpus + w.Node
	switch {
	case w.Largest && w.GPUsOnTop:
		each = max(cores, gib, w.Node) + gpus
	case w.Largest:
		each = max(cores, gib, w.Node, gpus)
	}
	// The slack keeps a sum that should be whole from losing a unit.
	return math.Floor(each*float64(nodes)+w.Job+1e-9) * w.Factor
}

// Correction is what the manager's record showed for a lease that took Use of each of its Nodes.
type Correction struct {
	Use    units.Resources `json:"use"`
	Nodes  int             `json:"nodes"`
	Billed float64         `json:"billed"`
}

// MaxCorrections bounds those of an offer.
const MaxCorrections = 16

// MaxBilled bounds what one lease is billed for, so that no price can overflow.
const MaxBilled = MaxCores

// Billed gives what Price is multiplied by for a lease that takes so much of each of its nodes: the manager's
// billing units if the offer has Weights, and otherwise cores. What the manager has billed before overrides both.
func (o Offer) Billed(use units.Resources, nodes int) float64 {
	foreseen := o.foreseen(use, nodes)
	billed := 0.0
	for _, c := range o.Corrections {
		// For a size that has not been seen, the dearest reading keeps the holds safe.
		switch then := o.foreseen(c.Use, c.Nodes); {
		case c.Use == use && c.Nodes == nodes:
			return c.Billed
		case then == 0:
			billed = max(billed, foreseen+c.Billed)
		default:
			billed = max(billed, foreseen*c.Billed/then)
		}
	}
	if len(o.Corrections) == 0 {
		billed = foreseen
	}
	return min(billed, MaxBilled)
}

// foreseen is what the cluster's settings say that a lease is billed for.
func (o Offer) foreseen(use units.Resources, nodes int) float64 {
	use.Cores = o.roundCores(use.Cores)
	if o.Weights != nil {
		return o.Weights.Units(use, nodes)
	}
	return o.BilledCores(use) * float64(nodes)
}

func (o Offer) roundCores(cores int) int {
	step := max(o.CoreStep, 1)
	return (cores + step - 1) / step * step
}

// BillsShares reports whether a lease is billed for just its share of each node, as BilledCores gives it.
func (o Offer) BillsShares() bool {
	return o.Weights == nil && len(o.Corrections) == 0 && o.CoreStep <= 1
}

// LeaseRate gives the price of a lease that takes so much of each of its nodes.
func (o Offer) LeaseRate(use units.Resources, nodes int) Rate {
	gpus := Rate(o.GPUPrice) * Rate(min(use.GPUs, o.NodeSize.GPUs)*nodes)
	if !o.BillsShares() {
		return RateOf(o.Price, o.Billed(use, nodes)) + gpus
	}
	return Rate((o.Price*units.Credits(o.NodeSize.Cores)).Share(o.largestShare(use)))*Rate(nodes) + gpus
}

// RateOf gives the rate of so many cores or billing units, at a price for each.
func RateOf(price units.Credits, billed float64) Rate {
	return Rate(math.Round(float64(price) * billed))
}

func (o Offer) checkBilling() error {
	var numbers []float64
	if w := o.Weights; w != nil {
		numbers = []float64{w.Core, w.GiB, w.GPU, w.Node, w.Job, w.Factor, float64(w.MemoryPerCore / units.GiB), float64(w.MemoryPerNode / units.GiB)}
	}
	for _, c := range o.Corrections {
		numbers = append(numbers, c.Billed, float64(c.Nodes), float64(c.Use.Cores-1))
	}
	outOfRange := func(n float64) bool { return !(n >= 0 && n <= MaxBilled) }
	if slices.ContainsFunc(numbers, outOfRange) || outOfRange(float64(o.CoreStep)) || len(o.Corrections) > MaxCorrections || o.Overhead < 0 || o.Overhead > units.MaxDuration {
		return errors.New("the terms of billing are out of range")
	}
	return nil
}
