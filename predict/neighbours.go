package predict

import "math"

// neighbours explains a run by those nearest in several parameters at once. It
// finds what the parameters do together, such as one method growing faster
// with the size than another.
type neighbours struct {
	axes   []axis
	places [][]float64 // by run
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
	for _, run := range runs {
		n.places = append(n.places, n.locate(run.Parameters))
	}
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
	n.sample = sample{append([]float64(nil), s.values...), append([]float64(nil), s.weights...)}
	for i, place := range n.places {
		fitted[i] = n.mean(place, i)
		heldOut += s.weights[i] * square(s.values[i]-fitted[i])
	}
	return heldOut
}

// mean is the value of the runs nearest to a place, leaving one out. Of runs
// equally near it takes the newest.
func (n *neighbours) mean(place []float64, without int) float64 {
	type neighbour struct {
		distance float64
		run      int
	}
	const wanted = 6
	var nearest [wanted]neighbour
	for i := range nearest {
		nearest[i] = neighbour{distance: square(apart), run: -1}
	}
	for run := len(n.places) - 1; run >= 0; run-- {
		distance := 0.0
		for i, x := range n.places[run] {
			distance += square(x - place[i])
		}
		if distance >= nearest[wanted-1].distance || run == without {
			continue
		}
		at := wanted - 1
		for ; at > 0 && nearest[at-1].distance > distance; at-- {
			nearest[at] = nearest[at-1]
		}
		nearest[at] = neighbour{distance, run}
	}
	const touching = 0.02  // nearer than this, runs count about alike
	sum, total := 0.0, 0.5 // with no run near, the answer is zero
	for _, near := range nearest {
		if near.run >= 0 {
			weight := n.sample.weights[near.run] / (touching + math.Sqrt(near.distance))
			sum, total = sum+weight*n.sample.values[near.run], total+weight
		}
	}
	return sum / total
}
