package planning

import (
	"cmp"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// demand gives how a task would lie on nodes of some size, before it takes any of them whole.
func demand(stage *api.Stage, node units.Resources) wire.Shape {
	spread := stage.Spread
	shape := wire.Shape{Resources: stage.Resources, Nodes: max(spread.Nodes, 1), Ranks: spread.Ranks}
	cores := &shape.Resources.Cores
	switch {
	case spread.Ranks > 0:
		shape.Nodes = cmp.Or(spread.Nodes, divideUp(spread.Ranks, cmp.Or(*cores, node.Cores)))
		// Each rank is a process, and has one core.
		*cores, shape.Threads = cmp.Or(*cores, divideUp(spread.Ranks, shape.Nodes)), 1
	case spread.Exclusive:
		*cores = cmp.Or(*cores, node.Cores)
	default:
		*cores = max(*cores, 1)
	}
	return shape
}

// shapeOn gives how a task that fits a cluster lies on it.
func shapeOn(stage *api.Stage, offer market.Offer) wire.Shape {
	shape := demand(stage, offer.NodeSize)
	if stage.Spread.Exclusive {
		shape.Ranks = cmp.Or(shape.Ranks, shape.Nodes*shape.Resources.Cores)
		shape.Threads = cmp.Or(shape.Threads, shape.Resources.Cores)
		shape.Resources, shape.Exclusive = offer.NodeSize, true
	}
	return shape
}

// Misfit says why the tasks of a stage cannot run on a cluster, or nothing if they can.
func Misfit(stage *api.Stage, offer market.Offer, maxCores int) string {
	task, walltime := demand(stage, offer.NodeSize), stage.Walltime.Duration()
	switch cores := task.Nodes * shapeOn(stage, offer).Resources.Cores; {
	case task.Resources.Cores > offer.NodeSize.Cores:
		return fmt.Sprintf("a task needs %d cores of one node, and a node has %d", task.Resources.Cores, offer.NodeSize.Cores)
	case task.Resources.Memory > offer.NodeSize.Memory:
		return fmt.Sprintf("a task needs %s of memory, and a node has %s", task.Resources.Memory, offer.NodeSize.Memory)
	case task.Nodes > max(len(offer.Nodes), 1):
		return fmt.Sprintf("a task needs %d nodes, and the cluster has %d", task.Nodes, len(offer.Nodes))
	case offer.MaxNodes > 0 && task.Nodes > offer.MaxNodes:
		return fmt.Sprintf("a task needs %d nodes, and the queue gives a job at most %d", task.Nodes, offer.MaxNodes)
	case cores > min(cmp.Or(maxCores, market.MaxCores), market.MaxCores):
		return fmt.Sprintf("a task needs %d cores, and the site sells %d at a time", cores, min(cmp.Or(maxCores, market.MaxCores), market.MaxCores))
	case offer.MaxPaid > 0 && walltime > offer.MaxPaid:
		return fmt.Sprintf("a task's walltime is %s, and a lease ends after %s",
			units.FormatDuration(walltime), units.FormatDuration(offer.MaxPaid))
	}
	return ""
}

// LeaseRate gives the price of a lease with so many slots.
func LeaseRate(offer market.Offer, shape wire.Shape, slots int) market.Rate {
	return offer.Rate(shape.Resources.Times(slots)) * market.Rate(shape.Nodes)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
