package oar

import (
	"cmp"
	"strconv"

	"github.com/gridbroker/gridbroker/units"
)

// memoryProperties are the names under which sites state memory, in MiB unless they say otherwise. OAR itself knows nothing of it.
type memoryProperties struct {
	OfNode  property `json:"memnode"`
	OfNode2 property `json:"mem_node"`
	OfCPU   property `json:"memcpu"`
	OfCPU2  property `json:"mem_cpu"`
	OfCore  property `json:"memcore"`
	OfCore2 property `json:"mem_core"`
	// Stock is what oar_resources_init sets: the node's, in GiB.
	Stock property `json:"mem"`
}

// amount reads a property that holds a size or a time. It is zero for anything but a plausible one.
func (p property) amount() float64 {
	if value, err := strconv.ParseFloat(string(p), 64); err == nil && value > 0 && value < 1<<30 {
		return value
	}
	return 0
}

// memoryOf gives the memory of a node from its resources, or zero if they do not state it.
func memoryOf(cores []resource) units.Bytes {
	var ofCores, ofCPUs float64
	counted := map[property]bool{}
	for _, core := range cores {
		ofCores += cmp.Or(core.OfCore.amount(), core.OfCore2.amount())
		if !counted[core.CPU] {
			counted[core.CPU] = true
			ofCPUs += cmp.Or(core.OfCPU.amount(), core.OfCPU2.amount())
		}
	}
	// Some sites fill it in by hand, in MiB. No node has that many GiB for each core, or so few MiB.
	const leastMiBPerCore = 256
	stock := cores[0].Stock.amount()
	if stock < leastMiBPerCore*float64(len(cores)) {
		stock *= 1024
	}
	return units.Bytes(cmp.Or(cores[0].OfNode.amount(), cores[0].OfNode2.amount(), ofCores, ofCPUs, stock)) * units.MiB
}
