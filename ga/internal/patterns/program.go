package patterns

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// A Program is the linear program of a problem, with the best solution so far.
type Program struct {
	Problem
	allowance *Allowance
	basis     *basis
	knapsack  *knapsack
	horizon   float64
	penalty   float64
}

// Cheapest solves the program for one horizon.
func (p Problem) Cheapest(horizon float64, allowance *Allowance) *Program {
	horizon *= 1 + ranking.Rounding/2
	program := newProgram(p, p.penalty(horizon), allowance)
	program.solve(horizon)
	return program
}

// penalty is the cost of leaving a task out, for horizons up to latest. It must be more than
// anything that makes room for the task.
func (p Problem) penalty(latest float64) float64 {
	const factor = 1e5
	return cmp.Or(factor*p.dearest(latest), 1)
}

func newProgram(p Problem, penalty float64, allowance *Allowance) *Program {
	return &Program{Problem: p, allowance: allowance, basis: newBasis(p, penalty), knapsack: newKnapsack(len(p.Tasks), allowance), penalty: penalty}
}

// Values gives the value of a task of each kind, for Problem.LeastCost.
func (p *Program) Values() []float64 { return slices.Clone(p.basis.values) }

// solve lowers the cost of ending by the horizon as far as the allowance lets it, and gives that
// cost. Tasks that do not fit add a huge penalty. It goes on from the last solution, which must not
// have been for a later horizon.
func (p *Program) solve(horizon float64) (cost float64) {
	const (
		precision  = 2e-3
		mostPasses = 100 // the simplex method can cycle
	)
	p.horizon = horizon
	for pass := 0; pass < mostPasses && !p.allowance.spent(); pass++ {
		leastGain := precision * p.basis.cost() / float64(len(p.Groups))
		improved := false
		for group := range p.Groups {
			for try := 0; try < len(p.Tasks) && p.allowance.Steps > 0 && p.improve(group, leastGain); try++ {
				improved = true
			}
		}
		if !improved {
			break
		}
	}
	return p.basis.cost()
}

// improve gives some of a group's slots a better pattern, if one would gain enough on all of them.
func (p *Program) improve(group int, leastGain float64) bool {
	const rounding = 1e-9
	b, g := p.basis, &p.Groups[group]
	if g.Slots == 0 {
		return false
	}
	now := b.profit(&b.keys[group])
	needed := now + leastGain/float64(g.Slots) + rounding*(math.Abs(now)+b.keys[group].cost)
	floor := max(0, needed) + g.Fee
	entering := column{group: group}
	if profit, _ := p.knapsack.fill(g, p.Tasks, b.values, p.horizon, floor, quickTries); profit > floor {
		entering.counts = slices.Clone(p.knapsack.best)
		entering.cost = g.cost(entering.counts)
	} else if !(needed < 0) { // or else the slots are better idle
		return false
	}
	p.enter(entering)
	// A kind with a negative value is one of which the patterns had better hold too many.
	for kind := range b.values {
		if b.values[kind] < -rounding*rounding*p.penalty {
			p.enter(column{group: none, counts: only(kind, -1, len(p.Tasks))})
		}
	}
	return true
}

func (p *Program) enter(c column) {
	p.basis.enter(c)
	p.allowance.Steps -= 10 + 2*len(p.Tasks)
}
