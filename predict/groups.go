package predict

// groups sorts runs by some text, such as a cluster or a parameter's value.
type groups struct {
	index   map[string]int
	of      []int // by run
	weights []float64
	sums    []float64
	effects []float64
}

func newGroups(runs []observation, key func(Run) string) groups {
	g := groups{index: map[string]int{}, of: make([]int, len(runs))}
	for i, run := range runs {
		text := key(run.Run)
		group, ok := g.index[text]
		if !ok {
			group = len(g.index)
			g.index[text] = group
		}
		g.of[i] = group
	}
	count := len(g.index)
	g.weights, g.sums, g.effects = make([]float64, count), make([]float64, count), make([]float64, count)
	return g
}

func (g *groups) tally(s sample) {
	clear(g.weights)
	clear(g.sums)
	for i, group := range g.of {
		g.weights[group] += s.weights[i]
		g.sums[group] += s.weights[i] * s.values[i]
	}
}

// shrink sets each effect to its group's mean, pulled towards the middle of
// the groups as if the group had so much more weight there. It returns that middle.
func (g *groups) shrink(pull float64) (middle float64) {
	trust := 0.0
	for group, weight := range g.weights {
		middle += g.sums[group] / (weight + pull)
		trust += weight / (weight + pull)
	}
	middle /= trust
	for group, weight := range g.weights {
		g.effects[group] = (g.sums[group] + pull*middle) / (weight + pull)
	}
	return middle
}

// categories explains a run by those with an equal value of one parameter.
type categories struct {
	groups
	position int
	unseen   effect
}

// newCategories returns nil unless the parameter both varies and repeats.
func newCategories(runs []observation, position int) *categories {
	g := newGroups(runs, func(run Run) string { return parameter(run.Parameters, position) })
	if len(g.index) < 2 || len(g.index) == len(runs) {
		return nil
	}
	return &categories{groups: g, position: position}
}

func (c *categories) at(parameters []string) effect {
	if group, ok := c.index[parameter(parameters, c.position)]; ok {
		return effect{value: c.effects[group]}
	}
	return c.unseen
}

func (c *categories) smooth(s sample, fitted []float64) (heldOut float64) {
	c.tally(s)
	pull := c.pull(s)
	middle := c.shrink(pull)
	for i, group := range c.of {
		value, weight := s.values[i], s.weights[i]
		fitted[i] = c.effects[group]
		others := (c.sums[group] - weight*value + pull*middle) / (c.weights[group] - weight + pull)
		heldOut += weight * square(value-others)
	}
	c.unseen = unseenEffect(sample{c.effects, c.weights})
	return heldOut
}

// pull is the variance within the groups over that between them.
func (c *categories) pull(s sample) float64 {
	weight, squares := s.totals()
	within, freedom := squares, weight
	for group, w := range c.weights {
		within -= square(c.sums[group]) / w
		freedom -= min(w, 1)
	}
	total := squares / weight
	noise := max(within, 0)/max(freedom, 0.5) + square(jitter)
	return noise / max(total-noise, square(jitter))
}
