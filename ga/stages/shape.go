package stages

import (
	"cmp"
	"math"
	"slices"
)

// A shapeInfo is a Shape that can run, with values that the planner computes once for it.
type shapeInfo struct {
	Shape
	index        int     // in Stage.Shapes
	bags         []bag   // the longest tasks first
	hosts        []int   // the pools that can run any of them
	leastRunning float64 // the least running cost
}

// A bag is a bag of tasks: all the tasks of one kind. It is never empty.
type bag struct {
	kind, tasks int
	times       []float64 // +Inf on a pool that is too narrow, too
	hosts       []int
	tiers       [scarcities][][]int // see planner.tiers
	// mean is the time of a task over all slots, with the delay and the start-up.
	mean float64
}

// newShapeInfo reports false if some task fits no pool.
func (p *planner) newShapeInfo(shape Shape, index int) (*shapeInfo, bool) {
	pools := len(p.Pools)
	shape.Widths = orDefault(shape.Widths, 1, pools)
	shape.Delays, shape.Startups = orDefault(shape.Delays, 0, pools), orDefault(shape.Startups, 0, pools)
	f := &shapeInfo{Shape: shape, index: index}
	for kind := range shape.Kinds {
		if shape.Kinds[kind].Tasks == 0 {
			continue
		}
		b := p.newBag(f, kind)
		if len(b.hosts) == 0 {
			return nil, false
		}
		f.bags, f.hosts = append(f.bags, b), append(f.hosts, b.hosts...)
		cheapest := math.Inf(1)
		for _, pool := range b.hosts {
			cheapest = min(cheapest, p.Pools[pool].Price*b.coreTime(f, pool))
		}
		f.leastRunning += cheapest
	}
	slices.SortStableFunc(f.bags, func(a, b bag) int { return cmp.Compare(b.mean, a.mean) })
	slices.Sort(f.hosts)
	f.hosts = slices.Compact(f.hosts)
	return f, true
}

func orDefault[T any](given []T, usual T, pools int) []T {
	if len(given) > 0 {
		return given
	}
	return slices.Repeat([]T{usual}, pools)
}

func (p *planner) newBag(f *shapeInfo, kind int) bag {
	b := bag{kind: kind, tasks: f.Kinds[kind].Tasks, times: slices.Clone(f.Kinds[kind].Times)}
	allSlots := 0.0
	for pool, time := range b.times {
		if math.IsInf(time, 1) || p.idle[pool].cores() < f.Widths[pool] {
			b.times[pool] = math.Inf(1)
			continue
		}
		slots := float64(p.idle[pool].cores() / f.Widths[pool])
		b.hosts = append(b.hosts, pool)
		b.mean += slots * (f.Delays[pool] + f.Startups[pool] + time)
		allSlots += slots
	}
	b.mean /= allSlots
	return b
}

func (p *planner) slotPrice(f *shapeInfo, pool int) float64 {
	return p.Pools[pool].Price * float64(f.Widths[pool])
}

// longest is the mean time of the longest task.
func (f *shapeInfo) longest() float64 {
	if len(f.bags) == 0 {
		return 0
	}
	return f.bags[0].mean
}
