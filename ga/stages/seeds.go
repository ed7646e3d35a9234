package stages

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// seedPopulation gives the genomes that the search starts from, HEFT's first.
func (s *search) seedPopulation() []*genome {
	heft := s.seed(s.ranked, func(int) choice { return choice{} })
	s.overhead = ranking.BalancedOverhead * heft.schedule.running
	seeds := append([]*genome{heft}, s.rigidSeeds()...)
	byEnd := func(a, b *genome) int { return cmp.Compare(a.schedule.end, b.schedule.end) }
	rigid := slices.MinFunc(seeds, byEnd)
	// Unlike HEFT's weights, spans count all the tasks of a stage.
	urgent, _ := s.byRank(s.ranked, func(stage int) float64 { return s.spans[stage] })
	seeds = append(seeds, s.seed(urgent, func(stage int) choice { return rigid.choices[stage] }))
	return append(seeds, s.costSavingSeeds(slices.MinFunc(seeds, byEnd).schedule)...)
}

// costSavingSeeds stretches the earliest schedule to several horizons. Each stage then takes the
// cheapest pools that end it by its due time.
func (s *search) costSavingSeeds(earliest *schedule) []*genome {
	cheapest := s.seed(s.ranked, func(int) choice { return choice{due: math.Inf(1)} })
	seeds := []*genome{cheapest}
	tails := s.tailsOf(earliest)
	paced := func(horizon float64, c choice) *genome {
		g := s.seed(earliest.order, func(stage int) choice {
			// Each stage is as far along its longest chain as it was.
			c.due = horizon
			if tails[stage] > 0 {
				end := earliest.stages[stage].end
				c.due *= end / (end + tails[stage])
			}
			return c
		})
		seeds = append(seeds, g)
		return g
	}
	low, high := 0.8*earliest.end, max(earliest.end, cheapest.schedule.end)
	switch {
	case s.Objective != ga.Time && !math.IsInf(s.Deadline, 1):
		high = max(s.Deadline, earliest.end)
	case s.Objective == ga.Time && ranking.Within(earliest.cost, s.Budget):
		high = earliest.end
	}
	horizon := s.scan(low, high, func(horizon float64) *genome { return paced(horizon, choice{}) })
	for _, stage := range s.mostWasteful(earliest) {
		seeds = append(seeds, s.seedFavouring(stage, earliest, tails, horizon))
	}
	for scarcity := 1; scarcity < scarcities; scarcity++ {
		paced(horizon, choice{scarcity: scarcity})
	}
	paced(horizon, choice{narrow: true})
	paced(horizon, choice{narrow: true, scarcity: scarcities - 1})
	if o := cheapest.schedule.outcome; ranking.Within(o.running, s.Budget) && !ranking.Within(o.cost, s.Budget) {
		// Only start-ups break the budget, so fewer slots may keep it.
		narrowest := s.seed(s.ranked, func(int) choice { return choice{due: math.Inf(1), narrow: true} })
		seeds = append(seeds, narrowest)
		if s.Objective == ga.Time || math.IsInf(s.Deadline, 1) {
			high = max(high, narrowest.schedule.end)
		}
		s.scan(low, high, func(horizon float64) *genome { return paced(horizon, choice{narrow: true}) })
	}
	return seeds
}

func (s *search) seed(order []int, choose func(stage int) choice) *genome {
	g := &genome{search: s, order: order, choices: make([]choice, len(s.Stages))}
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
	for _, shapeInfos := range s.shapeInfos {
		shapes = max(shapes, len(shapeInfos))
	}
	if shapes < 2 {
		return nil
	}
	seeds := make([]*genome, min(shapes, most))
	for i := range seeds {
		nth := i * (shapes - 1) / (len(seeds) - 1)
		held := func(stage int) *shapeInfo { return s.shapeInfos[stage][min(nth, len(s.shapeInfos[stage])-1)] }
		order, _ := s.byRank(s.ranked, func(stage int) float64 { return held(stage).longest() })
		seeds[i] = s.seed(order, func(stage int) choice { return choice{shapeInfo: held(stage)} })
	}
	return seeds
}

// tailsOf gives the longest chain after each stage of a schedule.
func (s *search) tailsOf(model *schedule) []float64 {
	span := func(stage int) float64 { return model.stages[stage].end - model.stages[stage].release }
	_, tails := s.byRank(model.order, span)
	for stage := range tails {
		tails[stage] -= span(stage)
	}
	return tails
}

// mostWasteful gives the two stages of a schedule whose cost is furthest above their least.
func (s *search) mostWasteful(model *schedule) []int {
	waste := func(stage int) float64 { return model.stages[stage].running - s.cheapest(stage).leastRunning }
	stages := slices.Clone(s.ranked)
	slices.SortStableFunc(stages, func(a, b int) int { return cmp.Compare(waste(b), waste(a)) })
	return stages[:min(len(stages), 2)]
}

// seedFavouring offers one stage all the time that a horizon adds to a schedule. A
// cheaper shape or pool may need more than the stage's even share.
func (s *search) seedFavouring(favoured int, model *schedule, tails []float64, horizon float64) *genome {
	return s.seed(model.order, func(stage int) choice {
		if end := model.stages[stage].end; stage != favoured && end <= model.stages[favoured].release {
			return choice{due: end}
		}
		return choice{due: horizon - tails[stage]}
	})
}

// scan tries horizons between two, ever more closely around the best, which it returns.
func (s *search) scan(low, high float64, try func(horizon float64) *genome) float64 {
	const steps, rounds = 3, 3
	if low == 0 {
		return high
	}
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
