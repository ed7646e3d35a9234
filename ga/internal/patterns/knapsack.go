package patterns

// The most branches of one search. Most good patterns show early, but it takes longer to prove
// that there is none better.
const (
	quickTries    = 24
	thoroughTries = 200
)

// A knapsack finds the most profitable pattern for one slot, by branch and bound. A task's profit
// is the value of its kind, less the cost of its time.
type knapsack struct {
	items       []item // by falling rate
	taken, best []int  // by kind
	profit      float64
	ceiling     float64 // the most that the branches which were cut short could give
	tries       int
	allowance   *Allowance // is charged, but never ends a search
}

type item struct {
	kind, tasks        int
	time, profit, rate float64
}

func newKnapsack(kinds int, allowance *Allowance) *knapsack {
	return &knapsack{taken: make([]int, kinds), best: make([]int, kinds), allowance: allowance}
}

// fill looks for a pattern with more profit than floor, and leaves it in best. It gives the profit
// of that pattern, or else floor, and a ceiling that no pattern exceeds however few the tries.
func (k *knapsack) fill(g *Group, tasks []int, values []float64, horizon, floor float64, tries int) (profit, ceiling float64) {
	room := horizon - g.Start
	k.allowance.Steps--
	if room < 0 {
		return floor, floor
	}
	k.items = k.items[:0]
	promising := false
	for kind, time := range g.Times {
		if time > room || tasks[kind] == 0 {
			continue
		}
		if profit := values[kind] - g.Price*time; profit > 0 {
			k.items = append(k.items, item{kind, tasks[kind], time, profit, profit / time})
			promising = promising || profit*room >= floor*time
		}
	}
	k.allowance.Steps -= len(tasks) / 8
	if !promising {
		return floor, floor
	}
	k.sort()
	k.profit, k.ceiling, k.tries = floor, floor, tries
	k.search(k.items, room, 0)
	k.allowance.Steps -= len(k.items) + tries - k.tries
	return k.profit, max(k.profit, k.ceiling)
}

// sort is by insertion, which is quickest for so few items.
func (k *knapsack) sort() {
	for i := 1; i < len(k.items); i++ {
		moved, at := k.items[i], i
		for ; at > 0 && k.items[at-1].rate < moved.rate; at-- {
			k.items[at] = k.items[at-1]
		}
		k.items[at] = moved
	}
}

// search adds some of the items to the tasks taken so far.
func (k *knapsack) search(items []item, room, profit float64) {
	k.tries--
	if profit > k.profit {
		k.profit = profit
		copy(k.best, k.taken)
	}
	for i := range items {
		it := &items[i]
		if it.time > room {
			continue
		}
		if !k.worthTrying(profit, room, it.rate) {
			return
		}
		rest := items[i+1:]
		most := fitting(it.time, room, it.tasks)
		for count := most; count > 0; count-- {
			left, sum := max(0, room-float64(count)*it.time), profit+float64(count)*it.profit
			// Each task fewer can only lower what the rest promises.
			if count < most && (len(rest) == 0 || !k.worthTrying(sum, left, rest[0].rate)) {
				break
			}
			k.taken[it.kind] = count
			k.search(rest, left, sum)
		}
		k.taken[it.kind] = 0
	}
}

// worthTrying says that a branch could beat the best pattern, if all its room earned the rate, and
// that there are tries left for it.
func (k *knapsack) worthTrying(profit, room, rate float64) bool {
	promise := profit + room*rate
	if promise <= k.profit {
		return false
	}
	if k.tries <= 0 {
		k.ceiling = max(k.ceiling, promise)
	}
	return k.tries > 0
}
