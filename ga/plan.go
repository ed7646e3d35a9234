package ga

import (
	"cmp"
	"slices"
)

// MaxDenseKinds is the most kinds for which a plan spells out all its zeros. Past
// it, lanes have no Counts, and equal rows of Plan.Counts may be the same slice.
const MaxDenseKinds = 5000

// A Plan says where the tasks run.
type Plan struct {
	// Counts holds the number of tasks by kind, then by pool.
	Counts [][]int
	// Lanes holds the used slots of each pool, by group, the latest to end first.
	Lanes [][]Lane
	// Cost and Makespan are those of the lanes, start-ups included.
	Cost, Makespan float64
	// Feasible says that both limits of the goal are kept, to a part in 10¹².
	Feasible bool
	// Bound is a proven lower bound on what the goal minimises: for Cost, the
	// running cost under the deadline; for Time, the makespan under the budget;
	// for Balanced, the running cost by this plan's end. A limit that the plan
	// misses is taken at the plan's own figure.
	Bound float64
	// Gap is that value over Bound, less 1. It is 0 when both are 0, and at most 10³⁰.
	Gap float64
}

// A Lane is slots of one group that all get the same work.
type Lane struct {
	// Group is an index in Pool.Slots.
	Group int
	Slots int
	// Batches holds the tasks on each of these slots, in order of kind.
	Batches []Batch
	// Counts holds the same as a number for every kind. It is nil past MaxDenseKinds.
	Counts []int
	End    float64
}

// A Batch is so many tasks of one kind.
type Batch struct{ Kind, Count int }

func (p *planner) plan(placed *placement, known *pricings) Plan {
	plan := Plan{
		Counts:   p.counts(placed),
		Lanes:    make([][]Lane, len(p.Pools)),
		Cost:     placed.cost,
		Makespan: placed.end,
		Feasible: p.goal.keptBy(placed.outcome),
	}
	plan.Bound, plan.Gap = p.bound(placed.outcome, known)
	for pool, l := range placed.loads {
		plan.Lanes[pool] = p.normalizeLanes(p.lanesOf(pool, l))
	}
	return plan
}

func (p *planner) counts(placed *placement) [][]int {
	counts := make([][]int, len(p.Kinds))
	for pool, l := range placed.loads {
		var shared []int
		for _, b := range l.batches {
			if len(p.Kinds) > MaxDenseKinds && p.Kinds[b.Kind].Tasks == 1 && shared != nil {
				counts[b.Kind] = shared
				continue
			}
			if counts[b.Kind] == nil {
				counts[b.Kind] = make([]int, len(p.Pools))
			}
			counts[b.Kind][pool] += b.Count
			if p.Kinds[b.Kind].Tasks == 1 {
				shared = counts[b.Kind]
			}
		}
	}
	for kind := range counts {
		if counts[kind] == nil {
			counts[kind] = make([]int, len(p.Pools))
		}
	}
	return counts
}

// normalizeLanes gives lanes as a Plan has them: in order, and as few as can be.
func (p *planner) normalizeLanes(lanes []Lane) (normalized []Lane) {
	byKind := func(a, b Batch) int { return cmp.Or(a.Kind-b.Kind, a.Count-b.Count) }
	lanes = slices.Clone(lanes)
	for i := range lanes {
		lanes[i].Batches = merged(lanes[i].Batches, byKind)
	}
	slices.SortFunc(lanes, func(a, b Lane) int {
		return cmp.Or(a.Group-b.Group, cmp.Compare(b.End, a.End), slices.CompareFunc(a.Batches, b.Batches, byKind))
	})
	for _, lane := range lanes {
		if last := len(normalized) - 1; last >= 0 && normalized[last].Group == lane.Group && slices.Equal(normalized[last].Batches, lane.Batches) {
			normalized[last].Slots += lane.Slots
			continue
		}
		if len(p.Kinds) <= MaxDenseKinds {
			lane.Counts = make([]int, len(p.Kinds))
			for _, b := range lane.Batches {
				lane.Counts[b.Kind] = b.Count
			}
		}
		normalized = append(normalized, lane)
	}
	return normalized
}
