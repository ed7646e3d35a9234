package planning

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// gpuTypeMisfit says why a cluster's GPUs are not the ones for a stage, or nothing if they are.
func gpuTypeMisfit(stage *api.Stage, offer market.Offer) string {
	switch {
	case offer.NodeSize.GPUs == 0, offer.GPUType.Is(stage.GPUType):
	case stage.GPUType != "" && offer.GPUType == "":
		return fmt.Sprintf("a task needs GPUs of type %s, and the cluster does not state its own", stage.GPUType)
	case stage.GPUType != "":
		return fmt.Sprintf("a task needs GPUs of type %s, and the cluster has %s", stage.GPUType, offer.GPUType)
	case stage.Resources.GPUs > 1 && offer.GPUType.IsSlice():
		return fmt.Sprintf("a task needs %d GPUs, and the cluster has only slices of GPUs; to use those, set gpu_type: %s", stage.Resources.GPUs, offer.GPUType)
	}
	return ""
}

// keptForOthers says why an offer that fits a stage is left to other work, or nothing if it is not. GPU nodes
// take plain tasks, and MIG slices stand in for whole GPUs, only if the tasks fit no other offer of the site.
func keptForOthers(stage *api.Stage, offer market.Offer, ofSite iter.Seq[market.Offer], maxCores int) string {
	fits := func(other market.Offer) bool { return Misfit(stage, other, maxCores) == "" }
	switch {
	case stage.Resources.GPUs == 0 && offer.KeptForGPUs:
		plain := slices.DeleteFunc(slices.Collect(ofSite), func(other market.Offer) bool { return other.KeptForGPUs })
		// With none on offer, the plain nodes are down for a while.
		if len(plain) == 0 || slices.ContainsFunc(plain, fits) {
			return "its nodes are kept for tasks that need GPUs"
		}
	case stage.Resources.GPUs > 0 && stage.GPUType == "" && offer.GPUType.IsSlice():
		if slices.ContainsFunc(slices.Collect(ofSite), func(other market.Offer) bool { return !other.GPUType.IsSlice() && fits(other) }) {
			return fmt.Sprintf("its GPUs are slices, and the site has whole ones; to use slices, set gpu_type: %s", offer.GPUType)
		}
	}
	return ""
}
