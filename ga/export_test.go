package ga

// Genetics lets benchmarks measure what each part of the GA adds.
type Genetics = genetics

func NewGenetics(population int, crossover, rebuilds float64, breedsFront bool) Genetics {
	return genetics{population, crossover, rebuilds, breedsFront}
}

func DefaultGenetics() Genetics { return defaultGenetics() }

func (g genetics) WithoutBeam() Genetics {
	g.rebuilds = 0
	return g
}

func (g genetics) Solve(problem Problem, goal Goal, options Options) (Plan, error) {
	return solve(problem, goal, options, g)
}

func (g genetics) Front(problem Problem, points int, options Options) ([]Plan, error) {
	return front(problem, points, options, g)
}
