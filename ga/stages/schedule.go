package stages

import (
	"math"
	"slices"
)

// A choice says how to place one stage. The zero choice is HEFT's.
type choice struct {
	// shapeInfo is nil to try them all, and take the cheapest that ends when it is
	// due or else the earliest.
	shapeInfo *shapeInfo
	// due is the time until which the stage may use cheaper, slower pools. Tasks that cannot end by
	// then go where they end first.
	due float64
	// scarcity selects the price list by which pools count as cheap; see scarcities.
	scarcity int
	// preferredPool is a pool to fill before the cheapest, counted from 1.
	preferredPool int
	// narrow takes as few slots as the due time allows. That leaves cores to
	// other stages and saves start-ups, but ends later.
	narrow bool
}

// A placement is where and when one stage runs. It never changes, so schedules share it.
type placement struct {
	outcome
	shapeInfo *shapeInfo
	release   float64 // when the stage could start
	bookings  []booking
	runs      []run
}

// A booking is slots that a stage holds, from their start-up to their last task's end.
type booking struct {
	pool, slots int
	start, end  float64
}

// A schedule places every stage.
type schedule struct {
	outcome
	order  []int // in which the stages were placed
	stages []*placement
}

// priced fills in the outcome of a placement.
func (p *planner) priced(placed *placement) *placement {
	f := placed.shapeInfo
	for _, r := range placed.runs {
		placed.running += float64(r.slots*r.each) * f.Kinds[r.kind].Times[r.pool] * p.slotPrice(f, r.pool)
	}
	placed.end, placed.cost = placed.release, placed.running
	for _, b := range placed.bookings {
		placed.end = max(placed.end, b.end)
		placed.cost += float64(b.slots) * f.Startups[b.pool] * p.slotPrice(f, b.pool)
	}
	return placed
}

// build books the stages in order, each where place puts it among the cores that are left.
func (p *planner) build(order []int, place func(stage int, release float64) *placement) *schedule {
	s := &schedule{order: order, stages: make([]*placement, len(order))}
	p.clearGantts()
	for _, stage := range order {
		release := p.Stages[stage].NotBefore
		for _, before := range p.Stages[stage].After {
			release = max(release, s.stages[before].end)
		}
		placed := place(stage, release)
		for _, b := range placed.bookings {
			p.gantts[b.pool].book(b.slots*placed.shapeInfo.Widths[b.pool], b.start, b.end)
		}
		p.steps += 4 * (1 + len(placed.bookings))
		s.stages[stage] = placed
		s.outcome = outcome{max(s.end, placed.end), s.running + placed.running, s.cost + placed.cost}
	}
	return s
}

func (p *planner) clearGantts() {
	for pool, idle := range p.idle {
		p.gantts[pool] = append(p.gantts[pool][:0], idle...)
	}
}

// place lays one stage on the gantts as they are, and books nothing.
func (p *planner) place(stage int, release float64, c choice) *placement {
	var best *placement
	for _, f := range p.shapeInfos[stage] {
		if c.shapeInfo != nil && c.shapeInfo != f {
			continue
		}
		p.clear(f, release)
		p.layOut(c)
		if placed := p.currentPlacement(); best == nil || placed.betterBy(c.due, best.outcome) {
			best = placed
		}
	}
	return best
}

// layOut places all the tasks. Each kind fills the pools that are cheapest for it
// until the stage is due, and its other tasks go where they end first.
func (p *planner) layOut(c choice) {
	for i := range p.shapeInfo.bags {
		b := &p.shapeInfo.bags[i]
		left := b.tasks
		if c.due > p.release {
			if c.preferredPool > 0 && !math.IsInf(b.times[c.preferredPool-1], 1) {
				left = p.fill(b, left, []int{c.preferredPool - 1}, c)
			}
			for tiers := p.tiers(p.shapeInfo, b, c.scarcity); len(tiers) > 0 && left > 0; tiers = tiers[1:] {
				left = p.fill(b, left, tiers[0], c)
			}
		}
		p.spread(b, left, b.hosts)
	}
}

// currentPlacement copies what is on the timeline.
func (p *planner) currentPlacement() *placement {
	placed := &placement{shapeInfo: p.shapeInfo, release: p.release, runs: slices.Clone(p.runs)}
	placed.bookings = make([]booking, 0, len(p.runs))
	for _, pool := range p.shapeInfo.hosts {
		for i := range p.lanes[pool] {
			if l := &p.lanes[pool][i]; l.used {
				placed.bookings = append(placed.bookings, booking{pool, l.slots, l.start, l.free})
			}
		}
	}
	p.steps += 4 * len(p.runs)
	return p.priced(placed)
}

// heft takes the stages by upward rank, sends each task where it would end
// first, gaps included, and gives a moldable stage the shape that ends first.
func (p *planner) heft() *schedule {
	return p.build(p.ranked, func(stage int, release float64) *placement { return p.place(stage, release, choice{}) })
}
