package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// load is one pool's part in the plan of a stage. Its figures are at the centre of the belief.
type load struct {
	pool int
	// counts has the tasks of each kind.
	counts []int
	// newSlots is how many vacant slots it may buy, the first to fall free first. A lease has up to width of them.
	newSlots, width int

	tasks, slots, bought int
	// task is the mean time of its tasks. The longest kind has longestCount of them.
	task, longest seconds
	longestCount  int
	// first is when the first task starts, and end when the last ends. wait is the part of end that is spent in a queue.
	first, end, wait seconds
	// running is the cost of the tasks and of the slots that idle beside them, and startups that of starting the slots.
	running, startups credits
	// waste is the part of both that does no work.
	waste credits
	// jobs is what the pacing rule counts for its jobs. It is never paid.
	jobs credits
}

// newLoad lays tasks on a pool. A width of zero is chosen to suit them.
func (p *planner) newLoad(pool int, counts []int, newSlots, width int) load {
	pl, l := p.pools[pool], load{pool: pool, counts: counts, newSlots: newSlots}
	var work seconds
	for k, count := range counts {
		if count == 0 {
			continue
		}
		task := p.slotTime(k, pool)
		l.tasks, work = l.tasks+count, work+task*float64(count)
		if task > l.longest {
			l.longest, l.longestCount = task, count
		}
	}
	if l.tasks == 0 {
		return l
	}
	l.task = work / float64(l.tasks)
	starting := l.fill(pl, work)
	// Each further lease of a task waits in the queue again.
	requeued := p.restarts(pl, l.longest) * pl.Queue.Seconds()
	l.end, l.wait = l.end+requeued, l.wait+requeued
	l.width = min(max(width, pl.narrowest(l.bought)), pl.packed)
	if width == 0 {
		l.width = p.bestWidth(l)
	}
	rate, used := pl.slotPrice(l.width, l.bought), float64(l.slots)
	l.running = rate * (work + p.idle(l, l.width)*float64(l.bought))
	l.startups = rate * pl.startup().Seconds() * float64(starting)
	l.waste = l.running + l.startups - rate*work
	l.jobs = rate * p.jobTime(work/used) * math.Ceil(float64(l.bought)/float64(l.width))
	return l
}

// usable yields the groups of a pool that a load may use, with how many slots of each.
func (l *load) usable(pl *pool, visit func(g *group, slots int)) {
	left := l.newSlots
	for i := range pl.groups {
		g := &pl.groups[i]
		slots := g.slots
		if g.vacant() {
			slots = min(slots, left)
			left -= slots
		}
		if slots > 0 {
			visit(g, slots)
		}
	}
}

// fill gives each task to the slot that is free first, and counts the slots that have yet to start.
func (l *load) fill(pl *pool, work seconds) (starting int) {
	// If work could be cut anywhere it would end at this level. Whole tasks end less than one task later.
	level, sum, count := math.Inf(1), work, 0.0
	l.usable(pl, func(g *group, slots int) {
		if g.start < level {
			sum, count = sum+g.start*float64(slots), count+float64(slots)
			level = sum / count
		}
	})
	low, high := level, level+l.task*1.001
	for range 7 {
		room, middle := 0, (low+high)/2
		l.usable(pl, func(g *group, slots int) { room += slots * max(int((middle-g.start)/l.task), 0) })
		if room >= l.tasks {
			high = middle
		} else {
			low = middle
		}
	}
	var waits, longestWait seconds
	l.first = math.Inf(1)
	l.usable(pl, func(g *group, slots int) {
		rounds := math.Floor((high - g.start) / l.task)
		slots = min(slots, l.tasks-l.slots)
		if rounds < 1 || slots == 0 {
			return
		}
		l.slots, l.first, l.end = l.slots+slots, min(l.first, g.start), max(l.end, g.start+rounds*l.task)
		if g.state != started {
			starting, waits, longestWait = starting+slots, waits+g.start*float64(slots), g.start
		}
		if g.vacant() {
			l.bought += slots
		}
	})
	// Over many rounds the slots make up for each other's waits. In one round the last to start decides.
	l.wait = waits / float64(l.slots)
	l.wait += max(longestWait-l.wait, 0) * float64(l.slots) / float64(l.tasks)
	l.end = max(l.end, l.first+l.longest)
	return starting
}

// idle is how long a slot waits for the last task of a lease of some width. A lease is billed whole until then.
func (p *planner) idle(l load, width int) seconds {
	width = min(width, max(l.bought, 1))
	// In one round, the longest of so many tasks lies this far above their mean.
	once := l.task * (longestOf(width, p.scatter)(0.55) - 1)
	if width == 1 || once <= 0 {
		return 0
	}
	// Over more rounds the slots drift apart, but they share their tasks, and so never by more than one.
	return max(once, min(once*math.Sqrt(float64(l.tasks)/float64(l.slots)), l.task*(0.5-0.5/float64(width))))
}

// jobTime is what one more job is worth, in the time of a slot that works so long.
func (p *planner) jobTime(length seconds) seconds { return p.Policy.JobCost*length + 1 }

// bestWidth weighs idle slots, and what the cluster rounds up, against more jobs.
func (p *planner) bestWidth(l load) int {
	pl, length := p.pools[l.pool], l.task*float64(l.tasks)/float64(l.slots)
	widths := []int{pl.packed}
	for width := pl.narrowest(l.bought); width < pl.packed; width *= 2 {
		widths = append(widths, width)
	}
	wastes := make([]float64, len(widths))
	for i, width := range widths {
		// Idle cores are a waste on a free cluster too.
		price := max(pl.slotPrice(width, l.bought), 1e-12)
		wastes[i] = price * (length + p.idle(l, width) + p.jobTime(length)/float64(min(width, max(l.bought, 1))))
	}
	return widths[slices.Index(wastes, slices.Min(wastes))]
}

// narrowest is the least width at which so many new slots keep within the site's limit on jobs.
func (pl *pool) narrowest(slots int) int {
	if pl.needsWholeLeases {
		return pl.packed
	}
	return min(max(divideUp(slots, pl.jobs), 1), pl.packed)
}

// slotPrice is that of a second of one slot, among so many new ones in leases of some width.
func (pl *pool) slotPrice(width, slots int) credits {
	if slots == 0 {
		return perSecond(pl.packedRate)
	}
	rate := pl.rate(width) * market.Rate(slots/width)
	if slots%width > 0 {
		rate += pl.rate(slots % width)
	}
	return perSecond(rate) / float64(slots)
}

func perSecond(rate market.Rate) credits { return units.Credits(rate).Float() / time.Hour.Seconds() }
