package stages

import (
	"cmp"
	"fmt"
	"slices"
)

// A planner holds a valid graph, and the gantts of the schedule that is being made.
type planner struct {
	Graph
	shapeInfos [][]*shapeInfo // by stage
	successors [][]int
	// ranked and ranks are those of HEFT.
	ranked []int
	ranks  []float64
	idle   []gantt
	// speeds weighs a core of each pool. Any weights give a valid bound, and true speeds a close one.
	speeds []float64
	levels []float64 // the prices of work, lowest first
	relaxation
	timeline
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
	p := &planner{Graph: graph, shapeInfos: make([][]*shapeInfo, stages), successors: make([][]int, stages)}
	p.gantts, p.lanes = make([]gantt, pools), make([][]lane, pools)
	for _, pool := range graph.Pools {
		p.idle = append(p.idle, idleGantt(pool))
	}
	for i, stage := range graph.Stages {
		for index, shape := range stage.Shapes {
			if f, ok := p.newShapeInfo(shape, index); ok {
				p.shapeInfos[i] = append(p.shapeInfos[i], f)
			}
		}
		if len(p.shapeInfos[i]) == 0 {
			return nil, fmt.Errorf("stage %d: no pool can run its tasks; give each kind a time on a pool with enough cores", i)
		}
		for _, before := range stage.After {
			p.successors[before] = append(p.successors[before], i)
		}
	}
	p.ranked, p.ranks = p.byRank(sorted, p.weight)
	p.findSpeeds()
	p.findLevels()
	p.relax()
	return p, nil
}

// byRank gives the stages in falling order of upward rank, and the ranks: the
// weight of the heaviest chain that each begins. Ties keep the order given, which must respect precedence.
func (p *planner) byRank(sorted []int, weight func(stage int) float64) (order []int, ranks []float64) {
	ranks = make([]float64, len(sorted))
	for _, stage := range slices.Backward(sorted) {
		for _, next := range p.successors[stage] {
			ranks[stage] = max(ranks[stage], ranks[next])
		}
		ranks[stage] += weight(stage)
	}
	order = slices.Clone(sorted)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[b], ranks[a]) })
	return order, ranks
}

// weight is the mean time of a stage's longest task, over its shapes.
func (p *planner) weight(stage int) float64 {
	sum := 0.0
	for _, f := range p.shapeInfos[stage] {
		sum += f.longest()
	}
	return sum / float64(len(p.shapeInfos[stage]))
}
