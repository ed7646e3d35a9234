package stages

import (
	"math"
	"math/rand"
	"slices"

	"github.com/MaxHalford/eaopt"

	"github.com/gridbroker/gridbroker/ga"
)

// A genome is an order of the stages and a choice for each. Every genome gives
// a valid schedule. Operators replace its slices, so clones can share them.
type genome struct {
	*search
	order   []int
	choices []choice // by stage
	// schedule is that of the genes before the last operator, until Evaluate.
	schedule *schedule
	// intact is how many stages at the head of the order keep their placements.
	intact int
}

func (g *genome) Clone() eaopt.Genome {
	clone := *g
	return &clone
}

func (g *genome) Evaluate() (float64, error) {
	if g.schedule == nil || g.intact < len(g.order) {
		g.decode()
	}
	return g.fitness(g.schedule.outcome), nil
}

// decode also settles the shapes that were left open, so that children try only one.
func (g *genome) decode() {
	placed := 0
	g.schedule = g.build(g.order, func(stage int, release float64) *placement {
		placed++
		if placed <= g.intact {
			return g.schedule.stages[stage]
		}
		c := &g.choices[stage]
		if g.Objective != ga.Time {
			c.due = min(c.due, g.Deadline)
		}
		chosen := g.place(stage, release, *c)
		c.shapeInfo = chosen.shapeInfo
		return chosen
	})
	g.intact = len(g.order)
}

// change applies an operator to a copy of the genes, and finds the first stage that it touched.
func (g *genome) change(operator func()) {
	order, choices := g.order, g.choices
	g.order, g.choices = slices.Clone(order), slices.Clone(choices)
	operator()
	for at, stage := range g.order[:g.intact] {
		if stage != order[at] || g.choices[stage] != choices[stage] {
			g.intact = at
			return
		}
	}
}

// Crossover keeps the head of the order, and takes the other stages from the
// mate, in its order and with its choices. It leaves the mate alone, because
// eaopt would not evaluate it again.
func (g *genome) Crossover(mate eaopt.Genome, rng *rand.Rand) {
	other := mate.(*genome)
	g.change(func() {
		head := g.order[:1+rng.Intn(max(len(g.order)-1, 1))]
		g.order = head
		for _, stage := range other.order {
			if !slices.Contains(head, stage) {
				g.order, g.choices[stage] = append(g.order, stage), other.choices[stage]
			}
		}
	})
}

// Mutate makes one move or several, because a limit often lets one stage gain
// only what another gives up.
func (g *genome) Mutate(rng *rand.Rand) {
	g.change(func() {
		for again := true; again; again = rng.Intn(5) < 2 {
			g.move(rng.Intn(len(g.order)), rng)
		}
	})
}

func (g *genome) move(stage int, rng *rand.Rand) {
	c, placed, shapeInfos := &g.choices[stage], g.schedule.stages[stage], g.shapeInfos[stage]
	switch draw := rng.Intn(22); {
	case draw < 4 && g.reorder(stage, rng):
	case draw < 8 && len(shapeInfos) > 1:
		c.shapeInfo = shapeInfos[(slices.Index(shapeInfos, c.shapeInfo)+1+rng.Intn(len(shapeInfos)-1))%len(shapeInfos)]
	case draw == 8:
		*c = choice{}
	case draw == 9:
		c.narrow, c.due = !c.narrow, max(c.due, placed.end)
	case (draw == 10 || draw == 11) && len(placed.shapeInfo.hosts) > 1:
		c.preferredPool, c.due = 0, max(c.due, placed.end)*max(1, factor(rng))
		if at := rng.Intn(len(placed.shapeInfo.hosts) + 1); at > 0 {
			c.preferredPool = 1 + placed.shapeInfo.hosts[at-1]
		}
	case draw == 12:
		g.rescale(factor(rng))
	case draw == 13:
		c.shapeInfo, c.due = nil, g.nextRelease(stage)
	case draw == 14 || draw == 15:
		c.scarcity, c.due = rng.Intn(scarcities), max(c.due, placed.end)
	default:
		g.stretch(stage, rng)
	}
}

// factor is near 1, at any scale from a part in a hundred to a doubling.
func factor(rng *rand.Rand) float64 {
	return math.Exp(rng.NormFloat64() * math.Pow(100, -rng.Float64()))
}

// reorder moves a stage to another place that precedence allows, if there is one.
func (g *genome) reorder(stage int, rng *rand.Rand) bool {
	from := slices.Index(g.order, stage)
	first, last := from, from
	for first > 0 && !slices.Contains(g.Stages[stage].After, g.order[first-1]) {
		first--
	}
	for last+1 < len(g.order) && !slices.Contains(g.successors[stage], g.order[last+1]) {
		last++
	}
	if first == last {
		return false
	}
	to := first + rng.Intn(last-first)
	if to >= from {
		to++
	}
	g.order = slices.Insert(slices.Delete(g.order, from, from+1), to, stage)
	return true
}

// stretch gives a stage more or less time, either at the expense of the later
// stages or moving them along.
func (g *genome) stretch(stage int, rng *rand.Rand) {
	c, placed := &g.choices[stage], g.schedule.stages[stage]
	c.due = placed.release + (placed.end-placed.release)*factor(rng)
	if rng.Intn(4) == 0 {
		c.shapeInfo = nil
	}
	if rng.Intn(2) == 0 {
		return
	}
	for later, other := range g.schedule.stages {
		if due := &g.choices[later].due; later != stage && other.release >= placed.end && *due > other.release {
			*due += c.due - placed.end
		}
	}
}

// rescale makes every stage due when it ends now, times a factor.
func (g *genome) rescale(factor float64) {
	for stage, placed := range g.schedule.stages {
		g.choices[stage].due = placed.end * factor
	}
}

// nextRelease is the latest that a stage could end without delaying another.
func (g *genome) nextRelease(stage int) float64 {
	next := g.schedule.end
	if g.Objective != ga.Time {
		next = max(next, g.Deadline)
	}
	for _, later := range g.successors[stage] {
		next = min(next, g.schedule.stages[later].needed())
	}
	return next
}
