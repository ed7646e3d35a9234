package planning

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// demand gives how a task would lie on nodes of some size, before it takes any of them whole.
func demand(stage *api.Stage, node units.Resources) wire.Shape {
	spread := stage.Spread
	shape := wire.Shape{Resources: stage.Resources, Threshold: stage.Threshold, Nodes: max(spread.Nodes, 1), Ranks: spread.Ranks}
	cores := &shape.Resources.Cores
	switch {
	case spread.Ranks > 0:
		group := max(spread.Each.Group, 1)
		shape.Nodes = cmp.Or(spread.Nodes, divideUp(spread.Ranks, cmp.Or(*cores, max(ranksOn(node, stage)/group, 1)*group)))
		// Each rank is a process, and has one core.
		*cores, shape.Threads = cmp.Or(*cores, divideUp(spread.Ranks/group, shape.Nodes)*group), 1
		shape.Resources.Memory = max(shape.Resources.Memory, spread.Each.Memory*units.Bytes(*cores))
	case spread.Exclusive:
		*cores = cmp.Or(*cores, node.Cores)
	default:
		*cores = max(*cores, 1)
	}
	if spread.Ranks > 0 {
		shape.Resources.Bandwidth *= units.Bandwidth(divideUp(spread.Ranks, shape.Nodes))
	} else if shape.Nodes > 1 {
		shape.Resources.Bandwidth *= units.Bandwidth(*cores)
	}
	return shape
}

// processesOn gives how many processes of a stage, of one core each, a node can run within their threshold.
func processesOn(node units.Resources, stage *api.Stage) int {
	return node.CountWithin(units.Resources{Cores: 1, Bandwidth: stage.Resources.Bandwidth}, stage.Threshold)
}

// ranksOn is processesOn, but no more than a node has the memory for.
func ranksOn(node units.Resources, stage *api.Stage) int {
	if each := stage.Spread.Each.Memory; each > 0 {
		return min(processesOn(node, stage), int(node.Memory/each))
	}
	return processesOn(node, stage)
}

// shapeOn gives how a task that fits a cluster lies on it.
func shapeOn(stage *api.Stage, offer market.Offer) wire.Shape {
	shape := demand(stage, offer.NodeSize)
	if stage.Spread.Exclusive {
		shape.Ranks = cmp.Or(shape.Ranks, shape.Nodes*shape.Resources.Cores)
		shape.Threads = cmp.Or(shape.Threads, shape.Resources.Cores)
		whole := offer.NodeSize
		whole.Bandwidth = shape.Resources.Bandwidth
		shape.Resources, shape.Exclusive = whole, true
	}
	return shape
}

// Misfit says why the tasks of a stage cannot run on a cluster, or nothing if they can.
func Misfit(stage *api.Stage, offer market.Offer, maxCores int) string {
	for _, label := range stage.Labels {
		if !slices.Contains(offer.Labels, label) {
			return "it lacks the label " + label
		}
	}
	if reason := gpuTypeMisfit(stage, offer); reason != "" {
		return reason
	}
	task, walltime := demand(stage, offer.NodeSize), taskLimit(stage)
	switch cores := task.Nodes * LeaseUse(offer, shapeOn(stage, offer), 1).Cores; {
	case task.Resources.Cores > offer.NodeSize.Cores:
		return fmt.Sprintf("a task needs %d cores of one node, and a node has %d", task.Resources.Cores, offer.NodeSize.Cores)
	case task.Resources.Memory > offer.NodeSize.Memory:
		return fmt.Sprintf("a task needs %s of memory, and a node has %s", task.Resources.Memory, offer.NodeSize.Memory)
	case task.Resources.GPUs > offer.NodeSize.GPUs:
		return fmt.Sprintf("a task needs %d of a node's GPUs, and a node has %d", task.Resources.GPUs, offer.NodeSize.GPUs)
	case task.Resources.Disk > 0 && offer.NodeSize.Disk == 0:
		return fmt.Sprintf("a task needs %s of disk, and the cluster does not state its own", task.Resources.Disk)
	case task.Resources.Disk > offer.NodeSize.Disk:
		return fmt.Sprintf("a task needs %s of disk, and a node has %s", task.Resources.Disk, offer.NodeSize.Disk)
	case task.Threshold > 0 && offer.NodeSize.Bandwidth == 0:
		return "lc_threshold cannot be kept, as the cluster states no mem_bandwidth; `gridbroker probe` measures it"
	case offer.NodeSize.CountWithin(task.Resources, task.Threshold) == 0, task.Nodes > len(offer.Nodes) && spreadByBandwidth(stage, offer):
		return shortOfBandwidth(stage, task, offer)
	case task.Nodes > max(len(offer.Nodes), 1):
		return fmt.Sprintf("a task needs %d nodes, and the cluster has %d", task.Nodes, len(offer.Nodes))
	case offer.MaxNodes > 0 && task.Nodes > offer.MaxNodes:
		return fmt.Sprintf("a task needs %d nodes, and the queue gives a job at most %d", task.Nodes, offer.MaxNodes)
	case cores > min(cmp.Or(maxCores, market.MaxCores), market.MaxCores):
		return fmt.Sprintf("a task needs %d cores, and the site sells %d at a time", cores, min(cmp.Or(maxCores, market.MaxCores), market.MaxCores))
	case offer.MaxPaid > 0 && walltime > offer.MaxPaid:
		return fmt.Sprintf("a task's walltime is %s, and a lease ends after %s; with a checkpoint it could span several",
			units.FormatDuration(walltime), units.FormatDuration(offer.MaxPaid))
	}
	return ""
}

// spreadByBandwidth reports whether a task takes more nodes for its threshold than for its cores.
func spreadByBandwidth(stage *api.Stage, offer market.Offer) bool {
	return stage.Spread.Ranks > 0 && stage.Spread.Nodes == 0 && stage.Resources.Cores == 0 && processesOn(offer.NodeSize, stage) < offer.NodeSize.Cores
}

// shortOfBandwidth names the largest task that would keep the threshold.
func shortOfBandwidth(stage *api.Stage, task wire.Shape, offer market.Offer) string {
	node, each := offer.NodeSize, processesOn(offer.NodeSize, stage)
	if each == 0 {
		return fmt.Sprintf("a process uses %s of a node's %s; that needs an lc_threshold of %v",
			stage.Resources.Bandwidth, node.Bandwidth, math.Ceil(100*float64(node.Bandwidth.Penalty(stage.Resources.Bandwidth)))/100)
	}
	return fmt.Sprintf("within an lc_threshold of %v, a node's %s feeds %d of the processes; the largest task that fits is {nodes: %d, cores_per_node: %[3]d}",
		task.Threshold, node.Bandwidth, each, min(len(offer.Nodes), cmp.Or(offer.MaxNodes, math.MaxInt)))
}

// LeaseUse gives what a lease with so many slots takes of each of its nodes.
func LeaseUse(offer market.Offer, shape wire.Shape, slots int) units.Resources {
	return offer.Takes(shape.Resources.Times(slots), shape.Threshold)
}

// WhyNotFor says why a stage is not run on one of a site's offers, or nothing if it is: it does not fit, or the offer is kept for other work.
func WhyNotFor(stage *api.Stage, offer market.Offer, ofSite iter.Seq[market.Offer], maxCores int) string {
	return cmp.Or(Misfit(stage, offer, maxCores), keptForOthers(stage, offer, ofSite, maxCores))
}

func (s Site) offers(yield func(market.Offer) bool) {
	for _, cluster := range s.Clusters {
		if !yield(cluster.Offer) {
			return
		}
	}
}

// LeaseRate gives the price of a lease with so many slots.
func LeaseRate(offer market.Offer, shape wire.Shape, slots int) market.Rate {
	return offer.LeaseRate(LeaseUse(offer, shape, slots), shape.Nodes)
}

// coreRate gives the price of one core of a full node.
func coreRate(offer market.Offer) market.Rate {
	cores := max(offer.NodeSize.Cores, 1)
	return offer.Rate(units.Resources{Cores: cores}) / market.Rate(cores)
}

// LeastRate gives the price of an hour of a stage's work at speed 1, on the cheapest cluster that could take it.
func LeastRate(stage StageSnapshot, sites []Site, class market.Class) (least market.Rate) {
	found := false
	for _, site := range sites {
		for _, cluster := range site.Clusters {
			if site.Exclusion+stage.Exclusions[site.Name]+WhyNotFor(stage.Stage, cluster.Offer, site.offers, site.MaxCores) != "" {
				continue
			}
			offer := cluster.For(class, stage.Stage.Spread.Exclusive)
			if rate := market.Rate(float64(LeaseRate(offer, shapeOn(stage.Stage, offer), 1)) / offer.Speed); !found || rate < least {
				least, found = rate, true
			}
		}
	}
	return least
}

func divideUp(a, b int) int { return (a + b - 1) / b }
