package beam

import (
	"math"
)

// A partial is a plan whose undecided tasks lie on their likeliest machines.
type partial struct {
	score, ifMoved float64 // ifMoved is the score of its child in the present decision
	row            int32   // of its loads
	trail          int32   // its latest move
	task           int32   // that this move moved, or -1
}

// A move is a link in the list of a plan's moves. Plans share their earlier links.
type move struct{ decision, previous int32 }

// A beam holds the partial plans that are still in the running.
type beam struct {
	plans, children []partial
	machines        int
	loads           []float64 // a row for each plan
	freeRows        []int32
	moves           []move // the first stands for none
}

func (b *beam) loadsOf(row int32) []float64 { return b.loads[int(row)*b.machines:][:b.machines] }

// search keeps at most width plans after each decision, and returns the moves of the one that ends first.
func (m *model) search(decisions []decision, width int, stop func() bool) (moves []*decision, ok bool) {
	b := &beam{
		plans: append(make([]partial, 0, width), partial{task: -1}), children: make([]partial, 0, width),
		machines: len(m.weights), loads: make([]float64, 2*width*len(m.weights)), moves: make([]move, 1, 1+len(decisions)*width/3),
	}
	copy(b.loads, m.loads())
	for row := 2*width - 1; row > 0; row-- {
		b.freeRows = append(b.freeRows, int32(row))
	}
	const scoresPerPoll = 2048
	unpolled := 0
	for i := range decisions {
		if unpolled += len(b.plans); unpolled >= scoresPerPoll {
			if unpolled = 0; stop() {
				return nil, false
			}
		}
		best := b.score(&decisions[i])
		if math.IsInf(best, 0) {
			return nil, false
		}
		b.branch(&decisions[i], int32(i), b.cutoff(best, width), width)
	}
	var earliest partial
	least := math.Inf(1)
	for _, plan := range b.plans {
		end := math.Inf(-1)
		for i, load := range b.loadsOf(plan.row) {
			end = max(end, (load-idle)/m.weights[i])
		}
		if end < least {
			earliest, least = plan, end
		}
	}
	for at := earliest.trail; at != 0; at = b.moves[at].previous {
		moves = append(moves, &decisions[b.moves[at].decision])
	}
	return moves, true
}

// score scores both branches of every plan, and returns the least score.
func (b *beam) score(d *decision) (best float64) {
	best = math.Inf(1)
	for i := range b.plans {
		plan := &b.plans[i]
		product := dot(d.direction, b.loadsOf(plan.row))
		if int(plan.task) == d.task {
			plan.score, plan.ifMoved = plan.score+d.moved.score(product), math.Inf(1)
		} else {
			plan.score, plan.ifMoved = plan.score+d.stay.score(product), plan.score+d.move.score(product)
		}
		if plan.score < best {
			best = plan.score
		}
		if plan.ifMoved < best {
			best = plan.ifMoved
		}
	}
	return best
}

// cutoff is a score below which about width branches lie. A histogram is quicker than a selection.
func (b *beam) cutoff(best float64, width int) float64 {
	// A branch that lies more than the span above the best has no chance.
	const bins, span = 256, 40.0
	const perBin = bins / span
	var counts [bins]int32
	for i := range b.plans {
		if above := b.plans[i].score - best; above < span {
			counts[uint8(above*perBin)]++
		}
		if above := b.plans[i].ifMoved - best; above < span {
			counts[uint8(above*perBin)]++
		}
	}
	bin := 1
	for kept := int(counts[0]); bin < bins && kept+int(counts[bin]) <= width; bin++ {
		kept += int(counts[bin])
	}
	return best + float64(bin)/perBin
}

// branch keeps the branches that score no more than the cutoff, up to width of them.
func (b *beam) branch(d *decision, index int32, cutoff float64, width int) {
	kept, children := b.plans[:0], b.children[:0]
	for _, plan := range b.plans {
		if plan.ifMoved <= cutoff && len(kept)+len(children) < width {
			row := b.freeRows[len(b.freeRows)-1]
			b.freeRows = b.freeRows[:len(b.freeRows)-1]
			loads := b.loadsOf(row)
			copy(loads, b.loadsOf(plan.row))
			d.apply(loads)
			children = append(children, partial{score: plan.ifMoved, row: row, trail: int32(len(b.moves)), task: int32(d.task)})
			b.moves = append(b.moves, move{index, plan.trail})
		}
		if plan.score <= cutoff && len(kept)+len(children) < width {
			kept = append(kept, plan)
		} else {
			b.freeRows = append(b.freeRows, plan.row)
		}
	}
	b.plans = append(kept, children...)
}
