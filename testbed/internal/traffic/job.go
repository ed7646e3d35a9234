package traffic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
)

// job is a running job.
type job struct {
	index int
	// The job has cores[i] cores of nodes[i]. slowest is the speed of its slowest node.
	nodes, cores []int
	slowest      float64
	flows        []flow
	// channels has each channel of the flows once.
	channels []int
	// lastArrival is how many seconds a round's messages take. alone says that no other job used
	// the same channels when lastArrival was computed. timed says that lastArrival is up to date.
	lastArrival  float64
	alone, timed bool

	// Scratch space for place: the index in nodes of each rank, and whether each channel is in channels.
	placeOf []int
	crossed []bool
}

// place sets j up as a new job, and reuses its memory.
func (j *job) place(network *Network, on []elastic.Share, pattern Pattern, random *rand.Rand) {
	*j = job{nodes: j.nodes[:0], cores: j.cores[:0], flows: j.flows[:0], channels: j.channels[:0], placeOf: j.placeOf[:0], crossed: j.crossed, slowest: math.Inf(1)}
	for i, share := range on {
		j.nodes, j.cores = append(j.nodes, share.Node), append(j.cores, share.Cores)
		j.slowest = min(j.slowest, network.nodes[share.Node].Speed)
		for range share.Cores {
			j.placeOf = append(j.placeOf, i)
		}
	}
	if len(on) > 1 {
		j.gatherFlows(network, pattern, random)
		j.listChannels(network)
	}
}

// gatherFlows counts a round's messages by their pair of nodes. Those within a node cost nothing.
func (j *job) gatherFlows(network *Network, pattern Pattern, random *rand.Rand) {
	for _, from := range j.nodes {
		for _, to := range j.nodes {
			j.flows = append(j.flows, flow{route: from*len(network.nodes) + to})
		}
	}
	pattern.messages(len(j.placeOf), random, func(from, to int) {
		if from, to := j.placeOf[from], j.placeOf[to]; from != to {
			j.flows[from*len(j.nodes)+to].messages++
		}
	})
	j.flows = slices.DeleteFunc(j.flows, func(f flow) bool { return f.messages == 0 })
}

func (j *job) listChannels(network *Network) {
	j.crossed = append(j.crossed[:0], make([]bool, len(network.rates))...)
	for _, f := range j.flows {
		for _, channel := range network.routes[f.route] {
			if !j.crossed[channel] {
				j.crossed[channel] = true
				j.channels = append(j.channels, channel)
			}
		}
	}
}
