package stages

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// scarcities is the number of price lists that a stage can choose pools by.
// The first has the true prices. The later ones add ever more surcharge to the cheap
// pools, which others want too, so that a stage goes where it runs best instead.
const scarcities = 4

// findSpeeds compares each pool's core-time with the least, over all the tasks that it can run.
func (p *planner) findSpeeds() {
	p.speeds = make([]float64, len(p.Pools))
	spent := make([]float64, len(p.Pools))
	for stage := range p.Stages {
		f := p.cheapest(stage)
		for _, b := range f.bags {
			least := math.Inf(1)
			for _, pool := range b.hosts {
				least = min(least, b.coreTime(f, pool))
			}
			for _, pool := range b.hosts {
				p.speeds[pool] += least
				spent[pool] += b.coreTime(f, pool)
			}
		}
	}
	for pool := range p.speeds {
		if spent[pool] > 0 {
			p.speeds[pool] /= spent[pool]
		}
	}
}

func (b *bag) coreTime(f *shapeInfo, pool int) float64 {
	return float64(b.tasks) * float64(f.Widths[pool]) * b.times[pool]
}

// findLevels sorts what a unit of work costs on each pool.
func (p *planner) findLevels() {
	for pool, speed := range p.speeds {
		if speed > 0 {
			p.levels = append(p.levels, p.Pools[pool].Price/speed)
		}
	}
	slices.Sort(p.levels)
}

// surchargedPrice is the price of a core when no work costs less than a level.
func (p *planner) surchargedPrice(pool int, level float64) float64 {
	return max(p.Pools[pool].Price, level*p.speeds[pool])
}

// tiers groups the hosts of a bag by what it costs on them, cheapest first.
func (p *planner) tiers(f *shapeInfo, b *bag, scarcity int) [][]int {
	if b.tiers[scarcity] != nil {
		return b.tiers[scarcity]
	}
	level := 0.0
	if scarcity > 0 && len(p.levels) > 0 {
		level = p.levels[(len(p.levels)-1)*scarcity/(scarcities-1)]
	}
	cost := func(pool int) float64 { return p.surchargedPrice(pool, level) * b.coreTime(f, pool) }
	left := slices.Clone(b.hosts)
	slices.SortStableFunc(left, func(x, y int) int { return cmp.Compare(cost(x), cost(y)) })
	for len(left) > 0 {
		alike := 1
		for alike < len(left) && ranking.Within(cost(left[alike]), cost(left[0])) {
			alike++
		}
		b.tiers[scarcity], left = append(b.tiers[scarcity], left[:alike]), left[alike:]
	}
	return b.tiers[scarcity]
}
