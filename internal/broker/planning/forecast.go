package planning

import (
	"math"
	"slices"
	"sync"
	"time"
)

// futures has what is left of the cost, and the end, in each draw.
type futures struct {
	cost, end series
	// stranded marks the draws in which the money at the sites ends before the work.
	stranded [drawCount]bool
	// bySite has a stage's cost at each site of its purse, if it has one.
	bySite []series
}

// spareFutures has those of the plans that a search has tried. It tries a hundred for each that it keeps.
var spareFutures = sync.Pool{New: func() any { return new(futures) }}

// release gives up futures that nothing else points to. They are played again if they are needed.
func release(played *[2]*futures) {
	for v, f := range played {
		if f != nil {
			spareFutures.Put(f)
			played[v] = nil
		}
	}
}

// pays reports whether some money does for a draw.
func (f *futures) pays(d int, money credits) bool { return f.cost[d] <= money && !f.stranded[d] }

// view says which doubt a plan is played against.
type view int

const (
	// paced has only the doubt that later plans cannot make up for, and full has all of it.
	paced view = iota
	full
)

// upsetDraws has, for each draw, the factors by which a grid departs from its offers.
type upsetDraws struct {
	Upsets
	wait, cost series
}

func drawUpsets(u Upsets) *upsetDraws {
	return &upsetDraws{u, drawLogNormal(waitStream, 0, u.Wait), drawLogNormal(costStream, u.Cost, u.CostDoubt)}
}

// exposure is the part of the belief's doubt that a plan must bear, if it starts so many tasks at once.
// The rest is learned from those tasks, in time for later plans to act on it.
func (p *planner) exposure(firstTasks int) float64 {
	committed := float64(max(firstTasks, 1)) / float64(max(p.Unstarted.Len(), 1))
	if len(p.kinds) > 0 {
		// With few rounds before the deadline, there is no time to act.
		committed = max(committed, 2*p.kinds[0].Expected.Seconds()/max(p.timeLeft, 1e-9))
	}
	return min(max(committed, p.Policy.LastingDoubt/p.doubt), 1)
}

// longestDraws gives the draws of the longest of so many tasks, over their mean.
func (p *planner) longestDraws(tasks int) *series {
	tasks = nearestPower(tasks)
	if p.longest[tasks] == nil {
		p.longest[tasks] = new(drawLongest(freeStream(p.number+streamCount/2), tasks, -p.scatter*p.scatter/2, p.scatter))
	}
	return p.longest[tasks]
}

// play gives the futures of a stage, from its own start.
func (plan *stagePlan) play(v view) *futures {
	if plan.played[v] != nil {
		return plan.played[v]
	}
	p, f := plan.by, spareFutures.Get().(*futures)
	*f = *p.playRunning()
	levels, exposure := p.levels, 1.0
	if v == paced {
		slots := 0
		for _, l := range plan.loads {
			slots += l.slots
		}
		exposure = p.exposure(slots)
		for d := range levels {
			levels[d] = 1 + (levels[d]-1)*exposure
		}
	}
	if plan.money != nil {
		f.bySite = make([]series, len(plan.money))
		for _, pl := range p.pools {
			for d := 0; d < drawCount && pl.runningCost > 0; d++ {
				f.bySite[pl.siteIndex][d] += f.cost[d] * pl.runningCost / p.runningCost
			}
		}
	}
	for _, l := range plan.loads {
		upsets, last, longest := p.pools[l.pool].upsets, p.longestDraws(l.slots), p.longestDraws(l.longestCount)
		lastStart := max(l.end-l.task-l.wait, 0)
		// A task of any round may outlast the last round. The longest kinds go first.
		longestStart := max(l.first-l.wait, 0) + max(l.end-l.longest-l.first, 0)*float64(l.longestCount)/float64(3*l.tasks)
		speedDoubt := 0.0
		if !p.guessed() {
			// On a guess, the doubt about the estimate covers this.
			speedDoubt = p.speedDoubt(p.pools[l.pool], 0) * exposure
		}
		// Pools meet their luck in different draws.
		own, startups := 37*l.pool%drawCount, &uniforms[startupStream]
		for d, level := range &levels {
			level *= 1 + speedDoubt*speedDraws[own]
			cost := (level*l.running + 1.6*startups[d]*l.startups) * upsets.cost[d]
			f.cost[d] += cost
			if f.bySite != nil {
				f.bySite[p.pools[l.pool].siteIndex][d] += cost
			}
			f.end[d] = max(f.end[d], l.wait*upsets.wait[own]+level*max(lastStart+l.task*last[own], longestStart+l.longest*longest[own]))
			own++
			if own == drawCount {
				own = 0
			}
		}
	}
	plan.played[v] = f
	return f
}

// meanTimeLeft is that of a task whose time has some deviation.
func (t runningTask) meanTimeLeft(deviation float64) seconds {
	deviation = max(deviation, 0.01)
	z := min(math.Log(t.ran/t.expected)/deviation+deviation/2, 5)
	return max(t.expected*normalAbove(z-deviation)/normalAbove(z)-t.ran, timeLeft(t.expected, t.ran, deviation, 0.5))
}

// playRunning gives the futures of the tasks that have started. A few of them stand for all.
func (p *planner) playRunning() *futures {
	if p.runningFutures != nil {
		return p.runningFutures
	}
	const few = 6
	p.runningFutures = &futures{}
	f, standIns := p.runningFutures, spaced(p.running, few)
	for d, level := range p.levels {
		if len(p.running) > few {
			f.cost[d] = level * p.runningCost
		}
		for i, task := range standIns {
			u := math.Pow(uniforms[freeStream(p.number+i+1)][d], float64(len(standIns))/float64(len(p.running)))
			left := timeLeft(task.expected*level, task.ran, p.scatter, u)
			f.end[d] = max(f.end[d], left)
			if len(p.running) <= few {
				f.cost[d] += left * task.price
			}
		}
	}
	return f
}

// plan is one way to run all that is left of an application.
type plan struct {
	of *graph
	// stages goes with the snapshot's.
	stages []*stagePlan
	aim    aim
	// gap is how far it may be from the best for its aim, and rank its place by the pacing rule, once that is known.
	gap, rank float64
	played    [2]*futures
}

// play gives the futures of the whole application, from now.
func (pl *plan) play(v view) *futures {
	if pl.played[v] != nil {
		return pl.played[v]
	}
	f, tails := spareFutures.Get().(*futures), pl.of.rest.drawnTails[v]
	*f = futures{cost: pl.of.rest.costs[v]}
	// Few stages need no memory from the heap.
	ends := slices.Grow(make([]series, 0, 4), len(pl.stages))[:len(pl.stages)]
	var left []purse
	for pl.of.money != nil && len(left) < drawCount {
		left = append(left, slices.Clone(pl.of.money))
	}
	for i, stage := range pl.stages {
		own := stage.play(v)
		if left != nil {
			own = stage.spill(own, left)
		}
		end, tail := &ends[i], &tails[i]
		for _, before := range pl.of.Stages[i].After {
			for d, earlier := range &ends[before] {
				end[d] = max(end[d], earlier)
			}
		}
		for d := range drawCount {
			end[d] += own.end[d]
			f.cost[d], f.end[d], f.stranded[d] = f.cost[d]+own.cost[d], max(f.end[d], end[d]+tail[d]), f.stranded[d] || own.stranded[d]
		}
	}
	setback := pl.of.meanSetback(pl.end())
	for d := range drawCount {
		f.end[d] += pl.of.wait + setback*setbackDraws[d]
	}
	pl.played[v] = f
	return f
}

// exponentialAt is the quantile of the exponential distribution with a mean of 1.
func exponentialAt(u float64) float64 { return -math.Log1p(-u) }

var setbackDraws, speedDraws = draw(setbackStream, exponentialAt), draw(speedStream, normalAt)

// meanSetback is the mean delay from all that no offer shows, for a plan of some length.
func (g *graph) meanSetback(length seconds) seconds {
	const longestSpan = 8 * time.Hour
	if !g.Deadline.IsZero() {
		// It does not shrink as the deadline nears: the last leases can fail as the first can.
		length = min(g.Deadline.Sub(g.Submitted), g.Deadline.Sub(g.NotBefore)).Seconds()
	}
	if len(g.Later) == 0 && !slices.ContainsFunc(g.Stages, func(s StageSnapshot) bool { return s.Unstarted.Len() > 0 }) {
		return 0
	}
	return g.upsets.Setback*min(max(length, 0), longestSpan.Seconds()) + g.reaction*float64(g.depth)/2
}

// cost is what is left to pay at the centre of the belief.
func (pl *plan) cost() credits {
	cost := pl.of.rest.cost
	for _, stage := range pl.stages {
		cost += stage.cost()
	}
	return cost
}

func (pl *plan) pastCap() bool { return slices.ContainsFunc(pl.stages, (*stagePlan).pastCap) }

// end is when the application ends if every task takes its mean time.
func (pl *plan) end() seconds {
	ends := pl.of.longestChains(func(i int) seconds { return pl.stages[i].end() })
	for i, tail := range pl.of.rest.tails {
		ends[i] += tail
	}
	return pl.of.wait + slices.Max(ends)
}

// usualEnd adds what the last tasks usually overrun, where their scatter has been measured.
func (pl *plan) usualEnd() seconds {
	if pl.of.guessed() {
		return pl.end()
	}
	return pl.play(full).end.quantile(0.5)
}

// chances gives that of keeping both limits, and that of keeping the budget.
func (f *futures) chances(l limits) (both, budget float64) {
	for d := range drawCount {
		if f.pays(d, l.money) {
			budget++
			if f.end[d] <= l.time {
				both++
			}
		}
	}
	return both / drawCount, budget / drawCount
}

// forecast plays the pacing rule forward. In a future that the chosen plan would lose, the
// broker turns to the cheapest of the others that keeps the limits, if there is one.
func forecast(chosen *plan, others []*plan, l limits) *futures {
	f := new(*chosen.play(full))
	for d := range drawCount {
		if f.pays(d, l.money) && f.end[d] <= l.time {
			continue
		}
		money := l.money
		for _, other := range others {
			if own := other.play(full); own.pays(d, money) && own.end[d] <= l.time {
				f.cost[d], f.end[d], f.stranded[d], money = own.cost[d], own.end[d], false, own.cost[d]
			}
		}
	}
	return f
}
