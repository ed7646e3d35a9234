package market

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Rate is what a whole lease costs, in credits per hour.
type Rate units.Credits

// Takes gives how much of a node a request really takes. If the local manager counts only cores,
// the request takes extra cores, which keep other jobs from using the bandwidth that it needs.
func (o Offer) Takes(use units.Resources, threshold units.Slowdown) units.Resources {
	if allowed := o.NodeSize.Bandwidth.Allows(threshold); o.CoresOnly && use.Bandwidth > 0 {
		share := min(float64(use.Bandwidth)/float64(allowed), 1)
		use.Cores = max(use.Cores, int(math.Ceil(share*float64(o.NodeSize.Cores)-1e-9)))
	}
	if o.CoreMemory > 0 && use.Memory > 0 {
		use.Cores = max(use.Cores, int(min((use.Memory-1)/o.CoreMemory+1, units.Bytes(o.NodeSize.Cores))))
	}
	use.Cores = max(use.Cores, min(o.roundCores(use.Cores), o.NodeSize.Cores))
	switch node := o.NodeSize; {
	case o.WholeNodes:
		use.Cores, use.GPUs = max(use.Cores, node.Cores), max(use.GPUs, node.GPUs)
	case o.TiedGPUs && use.GPUs > 0 && node.GPUs > 0:
		each := max(node.Cores/node.GPUs, 1)
		use.GPUs = max(use.GPUs, min((use.Cores+each-1)/each, node.GPUs))
		use.Cores = max(use.Cores, min(use.GPUs*each, node.Cores))
	}
	return use
}

// Rounds reports whether Takes may give more than a use asks for.
func (o Offer) Rounds() bool {
	return o.CoresOnly || o.CoreStep > 1 || o.CoreMemory > 0 || o.WholeNodes || o.TiedGPUs
}

// BilledCores is the largest share of a node that use takes, counted in cores:
// memory or bandwidth that leaves cores unusable is paid for as those cores.
func (o Offer) BilledCores(use units.Resources) float64 {
	part, whole := o.largestShare(use)
	return float64(o.NodeSize.Cores) * float64(part) / float64(whole)
}

// Rate gives the price of using so much of one node.
func (o Offer) Rate(use units.Resources) Rate { return o.LeaseRate(use, 1) }

func (o Offer) largestShare(use units.Resources) (part, whole int64) {
	node := o.NodeSize
	part, whole = int64(use.Cores), int64(node.Cores)
	for _, other := range [][2]int64{{int64(use.Memory), int64(node.Memory)}, {int64(min(use.Bandwidth, node.Bandwidth)), int64(node.Bandwidth)}} {
		if float64(other[0])*float64(whole) > float64(part)*float64(other[1]) && other[1] > 0 {
			part, whole = other[0], other[1]
		}
	}
	return part, whole
}

// Cost gives the price of a time at this rate, rounded down.
func (r Rate) Cost(elapsed time.Duration) units.Credits {
	return units.Credits(r).Share(int64(max(elapsed, 0)), int64(time.Hour))
}

// Time gives how long money lasts at this rate. Its Cost is never above money.
func (r Rate) Time(money units.Credits) time.Duration {
	if r == 0 {
		return math.MaxInt64
	}
	return time.Duration(max(money, 0).Share(int64(time.Hour), int64(r)))
}
