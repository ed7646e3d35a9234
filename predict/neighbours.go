package predict

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// neighbours explains a run by those nearest in several parameters at once. It
// finds what the parameters do together, such as one method growing faster
// with the size than another.
type neighbours struct {
	axes   []axis
	places [][]float64 // by run
	order  []int       // the runs along the first axis, and of equals the newest first
	sample sample
}

// An axis places a task by one parameter.
type axis interface {
	parameter() int
	place(parameters []string) float64
}

// apart is a distance beyond that of any two numbers seen.
const apart = 4

func (c *categories) parameter() int { return c.position }
func (c *curve) parameter() int      { return c.position }

func (c *categories) place(parameters []string) float64 {
	if group, ok := c.index[parameter(parameters, c.position)]; ok {
		return apart * float64(group)
	}
	return -apart
}

func (c *curve) place(parameters []string) float64 {
	if x, ok := c.locate(parameters); ok {
		return min(max(x, 0), 1)
	}
	return -apart
}

func newNeighbours(runs []observation, axes []axis) *neighbours {
	n := &neighbours{axes: axes}
	for i, run := range runs {
		n.places, n.order = append(n.places, n.locate(run.Parameters)), append(n.order, i)
	}
	slices.SortFunc(n.order, func(a, b int) int { return cmp.Or(cmp.Compare(n.places[a][0], n.places[b][0]), b-a) })
	return n
}

func (n *neighbours) locate(parameters []string) []float64 {
	place := make([]float64, len(n.axes))
	for i, a := range n.axes {
		place[i] = a.place(parameters)
	}
	return place
}

func (n *neighbours) at(parameters []string) effect {
	return effect{value: n.mean(n.locate(parameters), -1)}
}

// smooth fits every run from the others alone, so its fit is its held-out fit.
func (n *neighbours) smooth(s sample, fitted []float64) (heldOut float64) {
	n.sample = sample{slices.Clone(s.values), slices.Clone(s.weights)}
	for i, place := range n.places {
		fitted[i] = n.mean(place, i)
		heldOut += s.weights[i] * square(s.values[i]-fitted[i])
	}
	return heldOut
}

// mean is the value of the runs nearest to a place, leaving one out.
func (n *neighbours) mean(place []float64, without int) float64 {
	const touching = 0.02  // nearer than this, runs count about alike
	sum, total := 0.0, 0.5 // with no run near, the answer is zero
	for _, near := range n.nearest(place, without) {
		if near.run >= 0 {
			weight := n.sample.weights[near.run] / (touching + math.Sqrt(near.distance))
			sum, total = sum+weight*n.sample.values[near.run], total+weight
		}
	}
	return sum / total
}

// nearest walks both ways along the first axis, until that alone puts runs too far.
func (n *neighbours) nearest(place []float64, without int) (found shortlist) {
	for i := range found {
		found[i] = neighbour{distance: square(apart), run: -1}
	}
	start := sort.Search(len(n.order), func(i int) bool { return n.places[n.order[i]][0] >= place[0] })
	walk := func(from, step int) {
		for i := from; i >= 0 && i < len(n.order); i += step {
			run := n.order[i]
			if square(n.places[run][0]-place[0]) >= found.farthest() {
				return
			}
			if run != without {
				found.insert(neighbour{squaredDistance(place, n.places[run]), run})
			}
		}
	}
	walk(start, +1)
	walk(start-1, -1)
	return found
}

func squaredDistance(a, b []float64) (sum float64) {
	for i := range a {
		sum += square(a[i] - b[i])
	}
	return sum
}

type neighbour struct {
	distance float64 // squared
	run      int
}

// A shortlist holds the nearest neighbours so far, the nearest first.
type shortlist [6]neighbour

func (s *shortlist) farthest() float64 { return s[len(s)-1].distance }

func (s *shortlist) insert(n neighbour) {
	if n.distance >= s.farthest() {
		return
	}
	at := len(s) - 1
	for ; at > 0 && s[at-1].distance > n.distance; at-- {
		s[at] = s[at-1]
	}
	s[at] = n
}
