package stages

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// sow gives the genomes that the search starts from, HEFT's first.
func (s *search) sow() []*genome {
	heft := s.seed(func(int) choice { return choice{} })
	s.overhead = balancedOverhead * heft.schedule.running
	seeds := append([]*genome{heft}, s.rigidSeeds()...)
	earliest := slices.MinFunc(seeds, func(a, b *genome) int { return cmp.Compare(a.schedule.end, b.schedule.end) }).schedule
	cheapest := s.seed(func(int) choice { return choice{due: math.Inf(1)} })
	seeds = append(seeds, cheapest)

	shares := s.shares(earliest)
	paced := func(horizon float64, narrow bool) *genome {
		g := s.seed(func(stage int) choice { return choice{due: shares[stage] * horizon, narrow: narrow} })
		seeds = append(seeds, g)
		return g
	}
	low, high := 0.8*earliest.end, max(earliest.end, cheapest.schedule.end)
	switch {
	case s.Objective != ga.Time && !math.IsInf(s.Deadline, 1):
		high = max(s.Deadline, earliest.end)
	case s.Objective == ga.Time && within(earliest.cost, s.Budget):
		high = earliest.end
	}
	if low > 0 {
		paced(s.scan(low, high, func(horizon float64) *genome { return paced(horizon, false) }), true)
	}
	if !within(cheapest.schedule.cost, s.Budget) {
		// Start-ups may be all that breaks the budget.
		paced(high, true)
		seeds = append(seeds, s.seed(func(int) choice { return choice{due: math.Inf(1), narrow: true} }))
	}
	return seeds
}

func (s *search) seed(choose func(stage int) choice) *genome {
	g := &genome{search: s, order: s.ranked, choices: make([]choice, len(s.Stages))}
	for stage := range g.choices {
		g.choices[stage] = choose(stage)
	}
	g.decode()
	return g
}

// rigidSeeds are HEFT with every stage in its first shape, in its second, and
// so on. Left to choose, HEFT takes cores that the next stages would use better.
func (s *search) rigidSeeds() []*genome {
	const most = 6
	shapes := 0
	for _, forms := range s.forms {
		shapes = max(shapes, len(forms))
	}
	if shapes < 2 {
		return nil
	}
	seeds := make([]*genome, min(shapes, most))
	for i := range seeds {
		nth := i * (shapes - 1) / (len(seeds) - 1)
		seeds[i] = s.seed(func(stage int) choice { return choice{form: s.forms[stage][min(nth, len(s.forms[stage])-1)]} })
	}
	return seeds
}

// shares says how far along its longest chain each stage of a schedule ends, from 0 to 1.
func (s *search) shares(model *schedule) []float64 {
	shares, tails := make([]float64, len(s.Stages)), make([]float64, len(s.Stages))
	for _, stage := range slices.Backward(model.order) {
		for _, next := range s.successors[stage] {
			tails[stage] = max(tails[stage], tails[next]+model.stages[next].end-model.stages[next].release)
		}
		if end := model.stages[stage].end; end > 0 {
			shares[stage] = end / (end + tails[stage])
		}
	}
	return shares
}

// scan tries horizons between two, ever more closely around the best, which it returns.
func (s *search) scan(low, high float64, try func(horizon float64) *genome) float64 {
	const steps, rounds = 3, 3
	best, record := high, math.Inf(1)
	consider := func(horizon float64) {
		if fitness := s.fitness(try(horizon).schedule.outcome); fitness < record {
			best, record = horizon, fitness
		}
	}
	ratio := math.Pow(high/low, 1.0/steps)
	for step := range steps + 1 {
		consider(high / math.Pow(ratio, float64(step)))
	}
	for round := 0; round < rounds && ratio > 1.1; round++ {
		ratio = math.Sqrt(ratio)
		centre := best
		consider(centre / ratio)
		if centre < high {
			consider(centre * ratio)
		}
	}
	return best
}
