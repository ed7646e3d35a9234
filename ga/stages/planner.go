package stages

import (
	"cmp"
	"fmt"
	"slices"
)

// A planner holds a valid graph, and the gantts of the schedule that is being made.
type planner struct {
	Graph
	forms      [][]*form // by stage
	successors [][]int
	// ranks holds the upward rank of each stage: the mean time of the longest
	// chain of tasks that begins with one of its own.
	ranks  []float64
	ranked []int // the stages, highest rank first
	idle   []gantt
	rack
}

func newPlanner(graph Graph) (*planner, error) {
	if err := graph.validate(); err != nil {
		return nil, err
	}
	sorted, err := graph.sorted()
	if err != nil {
		return nil, err
	}
	stages, pools := len(graph.Stages), len(graph.Pools)
	p := &planner{Graph: graph, forms: make([][]*form, stages), successors: make([][]int, stages)}
	p.gantts, p.lanes = make([]gantt, pools), make([][]lane, pools)
	for _, pool := range graph.Pools {
		p.idle = append(p.idle, idleGantt(pool))
	}
	for i, stage := range graph.Stages {
		for index, shape := range stage.Shapes {
			if f, ok := p.newForm(shape, index); ok {
				p.forms[i] = append(p.forms[i], f)
			}
		}
		if len(p.forms[i]) == 0 {
			return nil, fmt.Errorf("stage %d: no pool can run its tasks; give each kind a time on a pool with enough cores", i)
		}
		for _, before := range stage.After {
			p.successors[before] = append(p.successors[before], i)
		}
	}
	p.rankStages(sorted)
	return p, nil
}

func (p *planner) rankStages(sorted []int) {
	p.ranks = make([]float64, len(sorted))
	for _, stage := range slices.Backward(sorted) {
		for _, next := range p.successors[stage] {
			p.ranks[stage] = max(p.ranks[stage], p.ranks[next])
		}
		p.ranks[stage] += p.weight(stage)
	}
	p.ranked = sorted
	slices.SortStableFunc(p.ranked, func(a, b int) int { return cmp.Compare(p.ranks[b], p.ranks[a]) })
}

// weight is the mean time of a stage's longest task, over its shapes.
func (p *planner) weight(stage int) float64 {
	sum := 0.0
	for _, f := range p.forms[stage] {
		sum += f.longest()
	}
	return sum / float64(len(p.forms[stage]))
}
