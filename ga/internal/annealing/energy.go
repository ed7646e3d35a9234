package annealing

import (
	"cmp"
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/shadowprice"
)

const (
	// These are the factors by which one adaptation moves the penalties.
	lateFactorRise, lateFactorFall, mostLateFactor = 1.1, 0.96, 100
	costWeightStep                                 = 1.02
)

// settings are the parameters that are drawn anew for each search.
type settings struct {
	startTemperature float64 // the first temperature, as a part of one slot's slack
	endMargin        float64 // the part of the slack by which the target lies before the end to beat
	deferred         float64 // the part of a surcharge that falls only on time past the target
	leastLateFactor  float64
}

// drawSettings gives the settings that improve a plan quickest. When the search is stuck it often
// gives hotter ones, which can leave a local optimum.
func (w *annealer) drawSettings() settings {
	t := settings{startTemperature: 0.02, endMargin: 0.3, leastLateFactor: 0.2}
	if w.state.Priced {
		t = settings{startTemperature: 0.08, endMargin: 0.3, deferred: 0.4, leastLateFactor: 0.05}
	}
	if w.state.Stuck && w.randomBelow(3) > 0 {
		t.startTemperature, t.endMargin = t.startTemperature*math.Pow(10, w.uniform()), 0.4*w.uniform()
		t.leastLateFactor *= 1 + 3*w.uniform()
	}
	return t
}

// setWeights sets the weights of the energy. It reports false if they prove that the goal cannot be met.
func (w *annealer) setWeights() bool {
	scarcity := 0.0
	for _, t := range w.tasks {
		scarcity += t.time * w.state.Pools[w.slots[t.slot].pool].Surcharge
	}
	switch {
	case w.state.Priced:
		w.costWeight = 1
	case w.running > 0 && !math.IsInf(w.costLimit(), 1):
		// Money is in another unit, and starts as a small part of the energy.
		w.costWeight = 0.05 * scarcity / w.running
	}
	w.firstCostWeight = w.costWeight
	weights := w.weights()
	w.leasts = make([]float64, len(w.tasks))
	for i, t := range w.state.Tasks {
		w.leasts[i] = shadowprice.LeastOf(t.Times, weights)
		w.least += w.leasts[i]
	}
	// Lateness is penalised in units of the surcharge. A pool without one borrows a part of the mean.
	busy := 0.0
	for _, t := range w.tasks {
		busy += t.time
	}
	mean := cmp.Or(scarcity, w.costWeight*w.running, busy) / busy
	if busy == 0 {
		mean = 1
	}
	for i, p := range w.state.Pools {
		w.pools[i].unit = max(p.Surcharge, mean/10)
	}
	return w.slack() >= -1e-9*w.least
}

func (w *annealer) weights() []float64 {
	weights := make([]float64, len(w.pools))
	for i, p := range w.state.Pools {
		weights[i] = p.Surcharge + w.costWeight*p.Price
		if w.pools[i].slots == 0 {
			weights[i] = math.Inf(1)
		}
	}
	return weights
}

// costLimit is the most running cost that the goal allows.
func (w *annealer) costLimit() float64 { return min(w.goal.Running, w.goal.Cost) }

// slack is the weighed time that a plan can waste, on dearer pools and in idle slots, and still meet the goal.
func (w *annealer) slack() float64 {
	slack, _ := w.worth()
	if w.firstCostWeight > 0 {
		slack += w.firstCostWeight * min(w.costLimit(), 2*(w.running+w.fees))
	}
	return slack - w.least
}

// worth gives the total surcharge on the slots' time until the goal's end, and how fast that total
// grows with the end.
func (w *annealer) worth() (worth, slope float64) {
	end := w.goal.End
	if math.IsInf(end, 1) {
		end = w.end()
	}
	for _, s := range w.state.Slots {
		if surcharge := w.state.Pools[s.Pool].Surcharge; s.Start < end {
			worth, slope = worth+surcharge*(end-s.Start), slope+surcharge
		}
	}
	return worth, slope
}

func (w *annealer) busySlots() float64 { return float64(min(len(w.slots), len(w.tasks))) }

// adapt cools the search, and moves the penalties towards the limits that are not being kept.
func (w *annealer) adapt(progress float64) {
	slack := max(w.slack(), 0)
	w.temperature = slack / w.busySlots() * w.startTemperature * (1 - progress/2)
	w.temperature = min(w.temperature, w.least/float64(len(w.tasks)))
	w.target = w.goal.End
	if w.goal.Lower == End {
		if _, slope := w.worth(); slope > 0 {
			w.target -= min(w.endMargin*slack/slope, w.goal.End/100)
		}
		if w.affordable() {
			w.costWeight = max(w.costWeight/costWeightStep, w.firstCostWeight/100)
		} else {
			w.costWeight = min(w.costWeight*costWeightStep, w.firstCostWeight*100)
		}
	}
	for i := range w.slots {
		s := &w.slots[i]
		if w.isLate(s) {
			s.lateFactor = min(s.lateFactor*lateFactorRise, mostLateFactor)
		} else {
			s.lateFactor = max(s.lateFactor*lateFactorFall, w.leastLateFactor)
		}
		p := w.state.Pools[s.pool]
		s.weight = (1-w.deferred)*p.Surcharge + w.costWeight*p.Price
		s.rate = w.deferred*p.Surcharge + s.lateFactor*w.pools[s.pool].unit
		if w.goal.Lower != Running && !math.IsInf(w.goal.Cost, 1) {
			s.fee = w.costWeight * w.state.Slots[i].Fee
		}
		s.penalty = w.penaltyOf(s, s.end, s.tasks)
	}
}

// penaltyOf is the penalty and fee of a slot that ends then with so many tasks.
func (w *annealer) penaltyOf(s *slot, end float64, tasks int32) float64 {
	if tasks == 0 {
		return 0
	}
	return s.fee + s.rate*positive(end-w.target)
}

// positive is max(x, 0) without a branch, which would be mispredicted half of the time.
func positive(x float64) float64 {
	bits := math.Float64bits(x)
	return math.Float64frombits(bits &^ uint64(int64(bits)>>63))
}
