package annealing

import (
	"math"
	"slices"
)

const (
	longestChain = 5
	// mostScanned bounds the tasks of a slot that one step looks at.
	mostScanned = 48
)

// A move takes a task to a slot, where it has that time.
type move struct {
	task, to int32
	time     float64
}

// step tries one chain of moves, and applies the best prefix of the chain if the temperature
// allows.
func (w *annealer) step() {
	next, ok := w.propose()
	if !ok {
		return
	}
	var chain [longestChain]move
	allowed := -w.temperature * math.Log(w.uniform())
	length, best, change, bestChange := 0, 0, 0.0, allowed
	for ok {
		change += w.shift(w.tasks[next.task].slot, next.to, w.tasks[next.task].time, next.time)
		chain[length] = next
		length++
		if change <= bestChange {
			best, bestChange = length, change
		}
		to := &w.slots[next.to]
		// The chain ends where it would not pay even if the late slot were relieved for nothing.
		if length == longestChain || to.end <= w.target || change-to.penalty > bestChange {
			break
		}
		next, ok = w.push(next.to, chain[:length])
	}
	for i := length - 1; i >= 0; i-- {
		m := chain[i]
		w.shift(m.to, w.tasks[m.task].slot, m.time, w.tasks[m.task].time)
	}
	if best > 0 {
		for _, m := range chain[:best] {
			w.commit(m)
		}
		w.recordIfMet()
	}
}

// propose picks a task, and a slot for it.
func (w *annealer) propose() (m move, ok bool) {
	m.task = w.movable[w.randomBelow(len(w.movable))]
	t := &w.tasks[m.task]
	from := &w.slots[t.slot]
	options := w.optionsOf(t, from)
	o := options[w.randomBelow(len(options))]
	p := &w.pools[o.pool]
	if p.slots > 1 {
		a, b := p.first+int32(w.randomBelow(int(p.slots))), p.first+int32(w.randomBelow(int(p.slots)))
		p.receiver = a
		if w.slots[b].end < w.slots[a].end && w.randomBelow(2) == 0 {
			p.receiver = b
		}
	}
	m.to, m.time = p.receiver, o.time
	w.pools[from.pool].receiver = t.slot
	return m, m.to != t.slot
}

// optionsOf leaves out a task's own pool, which is its first option, unless that has other slots.
func (w *annealer) optionsOf(t *task, on *slot) []option { return w.options[t.first+on.alone : t.last] }

// shift moves a task's time between two slots, and returns the change in energy.
func (w *annealer) shift(from, to int32, timeFrom, timeTo float64) float64 {
	a, b := &w.slots[from], &w.slots[to]
	before := a.penalty + b.penalty
	a.end, b.end = a.end-timeFrom, b.end+timeTo
	a.tasks, b.tasks = a.tasks-1, b.tasks+1
	a.penalty, b.penalty = w.penaltyOf(a, a.end, a.tasks), w.penaltyOf(b, b.end, b.tasks)
	return b.weight*timeTo - a.weight*timeFrom + a.penalty + b.penalty - before
}

// push finds the best move off a slot, of a task that the chain has not moved.
func (w *annealer) push(from int32, chain []move) (best move, ok bool) {
	s := &w.slots[from]
	movable := s.movable
	if len(movable) > mostScanned {
		movable = movable[w.randomBelow(len(movable)-mostScanned+1):][:mostScanned]
	}
	least, target, slots, pools := math.Inf(1), w.target, w.slots, w.pools
scan:
	for _, i := range movable {
		for _, m := range chain {
			if m.task == i {
				continue scan
			}
		}
		t := &w.tasks[i]
		relief := s.rate*positive(s.end-t.time-target) - s.weight*t.time
		for _, o := range w.optionsOf(t, s) {
			receiver := pools[o.pool].receiver
			to := &slots[receiver]
			change := relief + to.weight*o.time + to.rate*positive(to.end+o.time-target) + to.fee - to.penalty
			if change < least && receiver != from {
				least, best, ok = change, move{i, receiver, o.time}, true
			}
		}
	}
	return best, ok
}

// commit makes a move.
func (w *annealer) commit(m move) {
	t := &w.tasks[m.task]
	from, to := &w.slots[t.slot], &w.slots[m.to]
	w.account(t.slot, -1)
	w.account(m.to, -1)
	w.shift(t.slot, m.to, t.time, m.time)
	w.account(t.slot, 1)
	w.account(m.to, 1)
	w.running += m.time*w.state.Pools[to.pool].Price - t.time*w.state.Pools[from.pool].Price

	options := w.options[t.first:t.last]
	taken := slices.IndexFunc(options, func(o option) bool { return o.pool == to.pool })
	options[0], options[taken] = options[taken], options[0]

	last := from.movable[len(from.movable)-1]
	from.movable[t.place], w.tasks[last].place = last, t.place
	from.movable = from.movable[:len(from.movable)-1]
	t.slot, t.time, t.place = m.to, m.time, int32(len(to.movable))
	to.movable = append(to.movable, m.task)
	if !t.moved {
		t.moved, w.moved = true, append(w.moved, m.task)
	}
}

// account adds a slot's lateness and fee to the totals, or with a sign of -1 takes them out.
func (w *annealer) account(slot int32, sign int) {
	s := &w.slots[slot]
	if w.isLate(s) {
		w.late += sign
	}
	if s.tasks > 0 {
		w.fees += float64(sign) * w.state.Slots[slot].Fee
	}
}
