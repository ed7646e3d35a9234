package oar

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// gantt is the future of a cluster. Each slice lasts until the next one starts;
// the last has no end, and nothing booked in it.
type gantt struct {
	slices []slice
}

type slice struct {
	start time.Time
	// free is by node. It is negative where adopted jobs overfill a node.
	free []units.Resources
}

func newGantt(nodes []Node) *gantt {
	free := make([]units.Resources, len(nodes))
	for i, node := range nodes {
		free[i] = node.Size
	}
	return &gantt{slices: []slice{{free: free}}}
}

func (g *gantt) clone() *gantt {
	copied := slices.Clone(g.slices)
	for i := range copied {
		copied[i].free = slices.Clone(copied[i].free)
	}
	return &gantt{slices: copied}
}

// now is the start of the first slice.
func (g *gantt) now() time.Time { return g.slices[0].start }

// advance forgets the past. A clock that steps back changes nothing.
func (g *gantt) advance(now time.Time) {
	if now.After(g.now()) {
		g.slices = g.slices[g.sliceAt(now):]
		g.slices[0].start = now
	}
}

// fitsEver reports whether the job fits the empty cluster.
func (g *gantt) fitsEver(job Job) bool {
	return countHolding(g.slices[len(g.slices)-1].free, job.PerNode) >= job.Nodes
}

// fitNow places a job at the present, if it fits for all its walltime.
func (g *gantt) fitNow(job Job, choose selectNodes) (placement, bool) {
	return g.fitAt(0, job, choose)
}

// fitEarliest places a job, which must fit the empty cluster, as early as it fits.
func (g *gantt) fitEarliest(job Job, choose selectNodes) placement {
	for first := 0; ; first++ {
		if placed, fits := g.fitAt(first, job, choose); fits {
			return placed
		}
	}
}

func (g *gantt) fitAt(first int, job Job, choose selectNodes) (placement, bool) {
	if countHolding(g.slices[first].free, job.PerNode) < job.Nodes {
		return placement{}, false
	}
	start := g.slices[first].start
	end := start.Add(job.Walltime)
	free := slices.Clone(g.slices[first].free)
	for _, later := range g.slices[first+1:] {
		if !later.start.Before(end) {
			break
		}
		for node := range free {
			free[node] = least(free[node], later.free[node])
		}
	}
	nodes, fits := choose(job, free)
	return placement{job: job, start: start, end: end, nodes: nodes}, fits
}

func (g *gantt) book(p placement) { g.add(p, p.job.PerNode.Times(-1)) }

func (g *gantt) release(p placement) { g.add(p, p.job.PerNode) }

// add changes what is free on p's nodes, over the part of p that is not past.
func (g *gantt) add(p placement, change units.Resources) {
	if !p.end.After(g.now()) {
		return
	}
	first := g.splitAt(p.start)
	last := g.splitAt(p.end)
	for _, covered := range g.slices[first:last] {
		for _, node := range p.nodes {
			covered.free[node] = covered.free[node].Plus(change)
		}
	}
	g.joinIfAlike(last)
	g.joinIfAlike(first)
}

// sliceAt gives the slice that holds a moment, or the first for a past one.
func (g *gantt) sliceAt(moment time.Time) int {
	i, exact := slices.BinarySearchFunc(g.slices, moment, func(s slice, t time.Time) int {
		return s.start.Compare(t)
	})
	if exact {
		return i
	}
	return max(i-1, 0)
}

// splitAt makes a slice start at the moment, and gives that slice.
func (g *gantt) splitAt(moment time.Time) int {
	i := g.sliceAt(moment)
	if !g.slices[i].start.Before(moment) {
		return i
	}
	g.slices = slices.Insert(g.slices, i+1, slice{start: moment, free: slices.Clone(g.slices[i].free)})
	return i + 1
}

// joinIfAlike merges a slice into the one before, so that the Gantt's size
// follows its bookings and not its history.
func (g *gantt) joinIfAlike(i int) {
	if i > 0 && slices.Equal(g.slices[i-1].free, g.slices[i].free) {
		g.slices = slices.Delete(g.slices, i, i+1)
	}
}

func countHolding(nodes []units.Resources, request units.Resources) int {
	count := 0
	for _, node := range nodes {
		if node.Holds(request) {
			count++
		}
	}
	return count
}

// least gives the smaller amount of each resource.
func least(a, b units.Resources) units.Resources {
	return units.Resources{Cores: min(a.Cores, b.Cores), Memory: min(a.Memory, b.Memory)}
}
