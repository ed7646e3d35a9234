package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
)

// checkGPUTypes refuses a type of GPU that no cluster has. With no cluster on offer, the quote says why that is.
func checkGPUTypes(s *core.Submission, known []planning.Site) error {
	var types []string
	offered := false
	for _, site := range known {
		for _, cluster := range site.Clusters {
			offered = true
			if cluster.GPUType != "" {
				types = append(types, string(cluster.GPUType))
			}
		}
	}
	slices.Sort(types)
	types = slices.CompactFunc(types, strings.EqualFold)
	for _, stage := range s.AllStages() {
		switch has := func(name string) bool { return stage.GPUType.Is(market.GPUType(name)) }; {
		case stage.GPUType == "" || !offered || slices.ContainsFunc(types, has):
		case len(types) == 0:
			return fmt.Errorf("gpu_type: no cluster has GPUs of type %q, or states any type; remove it, or set a cluster's gpu_type", stage.GPUType)
		default:
			return fmt.Errorf("gpu_type: no cluster has GPUs of type %q; the types are %s", stage.GPUType, strings.Join(types, ", "))
		}
	}
	return nil
}
