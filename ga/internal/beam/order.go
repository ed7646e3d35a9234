package beam

import (
	"math"
	"math/rand/v2"
)

// A candidate is a choice that has no place in the order yet. Its two likeliest options are on
// machines a and b, and aa, bb and ab are the weighted products of their sizes.
type candidate struct {
	choice     *choice
	a, b       int
	aa, bb, ab float64
}

type candidates []candidate

// candidates weights the choices so that unlikely moves are decided early, before other decisions
// count on them. The seed varies the weights, so that each search takes another way.
func (m *model) candidates(seed uint64) candidates {
	const variation = 0.5
	all, rng := make(candidates, 0, len(m.choices)), rand.New(rand.NewPCG(seed, 0))
	for i, c := range m.choices {
		if len(c.options) == 1 {
			continue
		}
		a, b := c.options[0], c.options[1]
		w := math.Exp(variation*rng.NormFloat64()) / math.Sqrt(b.chance)
		all = append(all, candidate{&m.choices[i], a.machine, b.machine, w * a.size * a.size, w * b.size * b.size, w * a.size * b.size})
	}
	return all
}

// takeEasiest removes the choice whose move the later decisions can best make up for.
func (all *candidates) takeEasiest(precision square) *choice {
	left, easiest, least := *all, 0, math.Inf(1)
	for i := range left {
		c := &left[i]
		if strain := c.aa*precision[c.a][c.a] + c.bb*precision[c.b][c.b] - 2*c.ab*precision[c.a][c.b]; strain < least {
			easiest, least = i, strain
		}
	}
	taken := left[easiest].choice
	left[easiest], *all = left[len(left)-1], left[:len(left)-1]
	return taken
}
