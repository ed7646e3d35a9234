package metrics

import (
	"time"

	"github.com/gridbroker/gridbroker/testbed/replay"
)

// hopsBetweenNodes holds for nodes on one switch: up one link, and down another.
const hopsBetweenNodes = 2

// nodeUse is what the jobs did to the nodes and to their links. Times are in seconds.
type nodeUse struct {
	coresPerNode int
	// loadSteps has, for each core, how much longer it was busy than the core before it.
	loadSteps []float64
	// spread sums the mean pairwise hops of the jobs that have more than one core.
	spread, parallelJobs float64
	// onLinks sums the time of each job on each link; linksBusy counts a shared link once.
	onLinks, linksBusy float64
	linkFreeAt         map[int]time.Duration
}

func useOfNodes(results []replay.Result, starts []event, cores, coresPerNode int) *nodeUse {
	u := &nodeUse{coresPerNode: coresPerNode, loadSteps: make([]float64, cores+1), linkFreeAt: map[int]time.Duration{}}
	var f footprint
	for _, start := range starts {
		r := &results[start.job]
		for _, span := range r.Cores {
			u.loadSteps[span.From] += served(r).Seconds()
			u.loadSteps[span.To] -= served(r).Seconds()
		}
		f.set(r.Cores, coresPerNode)
		if r.Job.Cores > 1 {
			u.parallelJobs++
			u.spread += hopsBetweenNodes * (1 - f.pairsWithinNodes(coresPerNode)/pairs(r.Job.Cores))
		}
		if f.whole+len(f.parts) > 1 {
			u.useLinks(r, f)
		}
	}
	return u
}

// useLinks takes the jobs that span nodes, in the order of their starts.
func (u *nodeUse) useLinks(r *replay.Result, f footprint) {
	run := (r.End - r.Start).Seconds()
	u.onLinks += run * float64(f.whole+len(f.parts))
	u.linksBusy += run * float64(f.whole)
	for _, part := range f.parts {
		if freeAt := u.linkFreeAt[part.node]; freeAt < r.End {
			u.linksBusy += (r.End - max(r.Start, freeAt)).Seconds()
			u.linkFreeAt[part.node] = r.End
		}
	}
}

func (u *nodeUse) contention() *float64 { return ratio(u.onLinks, u.linksBusy) }

// balance is the mean load of a node over that of the busiest.
func (u *nodeUse) balance() *float64 {
	var coreLoad, sum, busiest, nodes float64
	for steps := u.loadSteps[:len(u.loadSteps)-1]; len(steps) > 0; nodes++ {
		cores, load := min(u.coresPerNode, len(steps)), 0.0
		for _, step := range steps[:cores] {
			coreLoad += step
			load += coreLoad / float64(cores)
		}
		sum, busiest, steps = sum+load, max(busiest, load), steps[cores:]
	}
	return ratio(sum, nodes*busiest)
}

// footprint is a job's nodes: how many lie whole within one of its spans, and its part of the others.
type footprint struct {
	whole int
	parts []nodePart
}

type nodePart struct{ node, cores int }

// set takes spans in rising order.
func (f *footprint) set(spans []replay.Span, coresPerNode int) {
	f.whole, f.parts = 0, f.parts[:0]
	for _, span := range spans {
		for core := span.From; core < span.To; {
			if whole := (span.To - core) / coresPerNode; whole > 0 && core%coresPerNode == 0 {
				f.whole, core = f.whole+whole, core+whole*coresPerNode
				continue
			}
			node := core / coresPerNode
			if len(f.parts) == 0 || f.parts[len(f.parts)-1].node != node {
				f.parts = append(f.parts, nodePart{node: node})
			}
			end := min(span.To, (node+1)*coresPerNode)
			f.parts[len(f.parts)-1].cores += end - core
			core = end
		}
	}
}

func (f *footprint) pairsWithinNodes(coresPerNode int) float64 {
	within := float64(f.whole) * pairs(coresPerNode)
	for _, part := range f.parts {
		within += pairs(part.cores)
	}
	return within
}

func pairs(cores int) float64 { return float64(cores) * float64(cores-1) / 2 }
