package ga

import "math/rand/v2"

// randomPlacement deals each kind out in at most a hundred lots, each to a pool drawn in proportion to its slots.
func (p *planner) randomPlacement(seed uint64) *placement {
	const mostLots = 100
	random := rand.New(rand.NewPCG(seed, uint64(p.tasks)))
	return p.inOrder(p.wanted, func(kind, tasks int) {
		hosts := p.hosts(kind)
		for lots := min(tasks, mostLots); lots > 0; lots-- {
			drawn, seen := 0, 0
			for _, pool := range hosts {
				for _, group := range p.timelines[pool].idle {
					seen += group.slots
					if random.IntN(seen) < group.slots {
						drawn = pool
					}
				}
			}
			p.place(kind, drawn, tasks/lots)
			tasks -= tasks / lots
		}
	})
}
