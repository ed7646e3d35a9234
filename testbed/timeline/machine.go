package timeline

import (
	"slices"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/units"
)

// machine is the cores and the nodes at one time.
type machine struct {
	// busy and nodeOf are by core, and firstCore is by node.
	busy              []bool
	nodeOf, firstCore []int
	// demand is by node, and so is reported, which is the demand at the last instant.
	demand, reported []units.Bandwidth
	touched          []int
}

func newMachine(nodes []int) *machine {
	m := &machine{demand: make([]units.Bandwidth, len(nodes)), reported: make([]units.Bandwidth, len(nodes))}
	for node, cores := range nodes {
		m.firstCore = append(m.firstCore, len(m.nodeOf))
		for range cores {
			m.nodeOf = append(m.nodeOf, node)
		}
	}
	m.busy = make([]bool, len(m.nodeOf))
	return m
}

// occupy puts a job on its cores. Gang scheduling runs jobs of several rows at once where a node has room, and they
// may have been given the same cores. The later job then gets other cores of that node.
func (m *machine) occupy(r *elastic.Result, perCore units.Bandwidth) []int {
	cores := make([]int, 0, r.Job.Cores)
	var taken []int
	for _, span := range r.Cores {
		for core := span.From; core < span.To; core++ {
			if m.busy[core] {
				taken = append(taken, core)
			} else {
				m.busy[core], cores = true, append(cores, core)
			}
		}
	}
	free := 0
	for _, core := range taken {
		free = max(free, m.firstCore[m.nodeOf[core]])
		free += slices.Index(m.busy[free:], false)
		m.busy[free], cores = true, append(cores, free)
	}
	slices.Sort(cores)
	m.addDemand(cores, perCore)
	return cores
}

func (m *machine) release(cores []int, perCore units.Bandwidth) {
	for _, core := range cores {
		m.busy[core] = false
	}
	m.addDemand(cores, -perCore)
}

func (m *machine) addDemand(cores []int, perCore units.Bandwidth) {
	if perCore == 0 {
		return
	}
	for _, core := range cores {
		m.demand[m.nodeOf[core]] += perCore
		m.touched = append(m.touched, m.nodeOf[core])
	}
}

// appendChanges adds the nodes whose demand has changed since the last call.
func (m *machine) appendChanges(changes []Demand) []Demand {
	slices.Sort(m.touched)
	for _, node := range m.touched {
		if m.demand[node] != m.reported[node] {
			changes, m.reported[node] = append(changes, Demand{node, m.demand[node]}), m.demand[node]
		}
	}
	m.touched = m.touched[:0]
	return changes
}
