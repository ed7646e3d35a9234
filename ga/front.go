package ga

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/MaxHalford/eaopt"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

const maxPoints = 1000

// Front gives up to so many plans, from the cheapest to the earliest, none of
// which is beaten by another in both cost and end. The bound of each is on the
// running cost by its own end.
//
// It solves for the two extremes and for deadlines between them, with
// Options.Effort for each, or the default. The GA then breeds from those plans
// by non-dominated sorting, for as much effort again. Options.Progress is not called.
func Front(problem Problem, points int, options Options) ([]Plan, error) {
	return front(problem, points, options, defaultGenetics())
}

func front(problem Problem, points int, options Options, genes genetics) ([]Plan, error) {
	if points < 1 || points > maxPoints {
		return nil, fmt.Errorf("a front of %d points was asked for; give from 1 to %d", points, maxPoints)
	}
	if err := cmp.Or(options.validate(), problem.validate()); err != nil {
		return nil, err
	}
	p := newPlanner(problem, Goal{})
	c := newWorkerPool(p, options)
	options.Effort, options.Progress = cmp.Or(options.Effort, p.defaultEffort()), nil
	anchors, err := c.anchors(points, options, genes)
	if err != nil {
		return nil, err
	}
	// One kind needs no breeding: each anchor is the best plan for its deadline.
	if cmp.Or(options.Algorithm, GA) == GA && len(p.wanted) > 1 && genes.breedsFront {
		if anchors, err = c.breedFront(anchors, options, genes); err != nil {
			return nil, err
		}
	}
	best, _ := nonDominated(anchors)
	var plans []Plan
	for _, g := range thin(best, points) {
		p.goal = Goal{Balanced, math.Inf(1), math.Inf(1)}
		plans = append(plans, p.plan(g.placed, g.prices))
	}
	return plans, nil
}

// anchors solves for the cheapest plan, the earliest, and deadlines in equal ratios between them.
func (c *workerPool) anchors(points int, options Options, genes genetics) (anchors []*genome, err error) {
	p, unlimited := c.planners[0], math.Inf(1)
	add := func(objective Objective, deadline float64) {
		g := &genome{planner: p}
		p.goal = Goal{objective, deadline, unlimited}
		g.placed, g.prices, err = c.search(options, genes)
		if err == nil {
			anchors = append(anchors, g)
		}
	}
	add(Cost, unlimited)
	if err != nil || points == 1 {
		return anchors, err
	}
	add(Time, unlimited)
	if err != nil {
		return nil, err
	}
	latest, earliest := anchors[0].placed.end, anchors[1].placed.end
	for i := 1; i < points-1 && 0 < earliest && earliest < latest && err == nil && !c.stop(); i++ {
		add(Cost, earliest*math.Pow(latest/earliest, float64(i)/float64(points-1)))
	}
	return anchors, err
}

func (c *workerPool) breedFront(anchors []*genome, options Options, genes genetics) ([]*genome, error) {
	model := &sorting{breeder{workerPool: c, genetics: genes, limit: min(options.Effort, math.MaxInt/len(anchors)) * len(anchors)}, 2 * len(anchors)}
	last, err := run(anchors, model, options.Seed, func(eaopt.Individuals) bool { return model.exhausted() })
	return genomesOf(last), err
}

// sorting is a model that keeps the plans that fewest others beat, and of those the least crowded.
type sorting struct {
	breeder
	keep int
}

func (*sorting) Validate() error { return nil }

func (s *sorting) Apply(population *eaopt.Population) error {
	parents := genomesOf(population.Individuals)
	slices.SortStableFunc(parents, byCost)
	rng := population.RNG
	neighbours := func() (parent, mate *genome) {
		i := rng.Intn(len(parents))
		return parents[i], parents[min(max(i+2*rng.Intn(2)-1, 0), len(parents)-1)]
	}
	// A child tries to cost less than its parent by the same end. A child of the earliest plan has no
	// pricing for that, so it tries to end sooner.
	children, err := s.breed(rng, neighbours, func(g *genome) {
		g.planner.goal = (Goal{Cost, g.placed.end, math.Inf(1)})
		if g.prices.costAware == nil {
			g.planner.goal = Goal{Time, math.Inf(1), math.Inf(1)}
		}
	})
	population.Individuals = nil
	for left := append(parents, genomesOf(children)...); len(left) > 0 && len(population.Individuals) < s.keep; {
		var best []*genome
		best, left = nonDominated(left)
		for _, g := range thin(best, s.keep-len(population.Individuals)) {
			// A front has no single fitness. All get the same one, so eaopt leaves the selection to this
			// model.
			population.Individuals = append(population.Individuals, eaopt.Individual{Genome: g, Evaluated: true})
		}
	}
	return err
}

func genomesOf(individuals eaopt.Individuals) []*genome {
	genomes := make([]*genome, len(individuals))
	for i, individual := range individuals {
		genomes[i] = individual.Genome.(*genome)
	}
	return genomes
}

func byCost(a, b *genome) int {
	return cmp.Or(cmp.Compare(a.placed.cost, b.placed.cost), cmp.Compare(a.placed.end, b.placed.end))
}

// nonDominated parts the plans that no other beats, cheapest first, from the rest. Copies are dropped.
func nonDominated(genomes []*genome) (best, rest []*genome) {
	for _, g := range slices.SortedStableFunc(slices.Values(genomes), byCost) {
		if len(best) == 0 {
			best = append(best, g)
			continue
		}
		switch last := best[len(best)-1]; {
		case ranking.Within(last.placed.end, g.placed.end):
			if byCost(last, g) != 0 {
				rest = append(rest, g)
			}
		case ranking.Within(g.placed.cost, last.placed.cost):
			best[len(best)-1], rest = g, append(rest, last)
		default:
			best = append(best, g)
		}
	}
	return best, rest
}

// thin drops from a front the plans that add the least area to it, in ratios of cost and end. The extremes go last.
func thin(front []*genome, size int) []*genome {
	for len(front) > max(size, 2) {
		crowded, least := 1, math.Inf(1)
		for i := 1; i < len(front)-1; i++ {
			own := front[i].placed
			if area := math.Log(front[i+1].placed.cost/own.cost) * math.Log(front[i-1].placed.end/own.end); area < least {
				crowded, least = i, area
			}
		}
		front = slices.Delete(front, crowded, crowded+1)
	}
	return front[:min(len(front), size)]
}
