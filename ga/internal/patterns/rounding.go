package patterns

import (
	"cmp"
	"math"
	"slices"
)

// Round makes a plan of the last solution, or gives nil if it finds no room for some task. It keeps
// the whole slots of each pattern, and places the other tasks greedily. While that costs more than
// enough, it solves the program again for those tasks and keeps more slots, which is called diving.
func (p *Program) Round(enough float64) (best []Lane) {
	d := draft{Problem: Problem{slices.Clone(p.Tasks), slices.Clone(p.Groups)}, horizon: p.horizon}
	least := math.Inf(1)
	for rest := p; d.keep(rest.basis); {
		if whole := d.clone(); whole.complete(rest.basis.values) && whole.cost < least {
			best, least = whole.lanes, whole.cost
		}
		p.allowance.Steps -= (len(d.lanes) + len(d.Groups)) * len(d.Tasks)
		if least <= enough || p.allowance.spent() {
			break
		}
		rest = newProgram(d.Problem, p.penalty, p.allowance)
		if cost := d.cost + rest.solve(p.horizon); cost >= min(least, enough+p.penalty) {
			break // the slots that were kept rule out a better plan
		}
	}
	return best
}

// A draft is part of a plan. Its Problem has the tasks and the slots that are left.
type draft struct {
	Problem
	horizon float64
	lanes   []Lane
	cost    float64
}

func (d *draft) clone() *draft {
	return &draft{Problem{slices.Clone(d.Tasks), slices.Clone(d.Groups)}, d.horizon, slices.Clone(d.lanes), d.cost}
}

// keep takes the whole slots of a solution or, if there are none, the slot that is nearest to
// whole. It reports whether it took any.
func (d *draft) keep(b *basis) bool {
	const nearlyWhole = 1e-6
	before := len(d.lanes)
	var largest column
	for _, columns := range [...][]column{b.keys, b.others} {
		for _, c := range columns {
			if c.group == none || c.counts == nil || !(c.amount > 0) {
				continue
			}
			d.open(c.group, int(min(c.amount+nearlyWhole, float64(d.Groups[c.group].Slots))), c.counts)
			if c.amount > largest.amount {
				largest = c
			}
		}
	}
	if len(d.lanes) == before && largest.counts != nil {
		d.open(largest.group, 1, largest.counts)
	}
	return len(d.lanes) > before
}

// open gives a pattern to so many idle slots. Where a kind runs out, they get the rest of the pattern.
func (d *draft) open(group, slots int, pattern []int) {
	g := &d.Groups[group]
	for slots = min(slots, g.Slots); slots > 0; {
		counts, alike := slices.Clone(pattern), slots
		for kind := range counts {
			counts[kind] = min(counts[kind], d.Tasks[kind])
			if counts[kind] > 0 {
				alike = min(alike, d.Tasks[kind]/counts[kind])
			}
		}
		if slices.Max(counts) == 0 {
			return
		}
		for kind, count := range counts {
			d.Tasks[kind] -= alike * count
		}
		d.lanes = append(d.lanes, Lane{group, alike, counts})
		d.cost += float64(alike) * g.cost(counts)
		g.Slots -= alike
		slots -= alike
	}
}

// complete puts the tasks that are left where they cost least, the most valuable first. It reports
// whether they all fitted.
func (d *draft) complete(values []float64) bool {
	kinds := make([]int, len(d.Tasks))
	for kind := range kinds {
		kinds[kind] = kind
	}
	slices.SortStableFunc(kinds, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	for group, g := range d.Groups {
		if g.Slots > 0 {
			d.lanes = append(d.lanes, Lane{Group: group, Slots: g.Slots})
		}
	}
	rooms := make([]float64, len(d.lanes))
	for i, l := range d.lanes {
		rooms[i] = d.room(l)
	}
	// A solution leaves few tasks. One that was cut short may leave too many to place in this way.
	const lanesPerKind = 32
	mostLanes := len(d.lanes) + lanesPerKind*len(kinds)
	for _, kind := range kinds {
		for d.Tasks[kind] > 0 {
			at, each := d.cheapest(kind, rooms)
			if each == 0 || len(d.lanes) == mostLanes {
				return false
			}
			filled := d.add(at, kind, each)
			rooms = append(rooms, d.room(filled))
		}
	}
	d.lanes = slices.DeleteFunc(d.lanes, func(l Lane) bool { return l.Slots == 0 || l.Counts == nil })
	return true
}

func (d *draft) room(l Lane) float64 {
	g := &d.Groups[l.Group]
	return d.horizon - g.Start - g.busy(l.Counts)
}

// cheapest finds the lane where a task of the kind costs least, and how many fit on each of its slots.
func (d *draft) cheapest(kind int, rooms []float64) (at, each int) {
	least := math.Inf(1)
	for i, l := range d.lanes {
		g := &d.Groups[l.Group]
		fit := fitting(g.Times[kind], rooms[i], d.Tasks[kind])
		if fit == 0 || l.Slots == 0 {
			continue
		}
		cost := g.Price * g.Times[kind]
		if l.Counts == nil {
			cost += g.Fee / float64(fit)
		}
		if cost < least {
			at, each, least = i, fit, cost
		}
	}
	return at, each
}

// add gives each tasks to as many slots of a lane as it can. Those slots become a new lane.
func (d *draft) add(at, kind, each int) Lane {
	from := &d.lanes[at]
	filled := Lane{from.Group, min(from.Slots, d.Tasks[kind]/each), make([]int, len(d.Tasks))}
	copy(filled.Counts, from.Counts)
	filled.Counts[kind] += each
	g := &d.Groups[from.Group]
	d.cost += float64(filled.Slots) * (g.cost(filled.Counts) - g.cost(from.Counts))
	d.Tasks[kind] -= filled.Slots * each
	from.Slots -= filled.Slots
	d.lanes = append(d.lanes, filled)
	return filled
}
