package walk

import (
	"cmp"
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/shadow"
)

const (
	// These are the factors by which one adaptation moves the penalties.
	stressRise, stressFall, mostStress = 1.1, 0.96, 100
	thriftStep                         = 1.02
)

// A temper is the settings that differ from walk to walk.
type temper struct {
	heat        float64 // the first temperature, as a part of one slot's leeway
	pull        float64 // the part of the leeway by which the target lies before the end to beat
	deferred    float64 // the part of a surcharge that falls only on time past the target
	leastStress float64
}

// drawTemper gives the settings that descend quickest or, in a dead end, often hotter ones that can leave it.
func (w *walker) drawTemper() temper {
	t := temper{heat: 0.02, pull: 0.3, leastStress: 0.2}
	if w.board.Priced {
		t = temper{heat: 0.08, pull: 0.3, deferred: 0.4, leastStress: 0.05}
	}
	if w.board.Stuck && w.below(3) > 0 {
		t.heat, t.pull = t.heat*math.Pow(10, w.uniform()), 0.4*w.uniform()
		t.leastStress *= 1 + 3*w.uniform()
	}
	return t
}

// weigh sets the weights of the energy. It reports false if they prove that the aim cannot be met.
func (w *walker) weigh() bool {
	scarcity := 0.0
	for _, t := range w.tasks {
		scarcity += t.time * w.board.Pools[w.slots[t.slot].pool].Surcharge
	}
	switch {
	case w.board.Priced:
		w.thrift = 1
	case w.running > 0 && !math.IsInf(w.money(), 1):
		// Money is in another unit, and starts as a small part of the energy.
		w.thrift = 0.05 * scarcity / w.running
	}
	w.firstThrift = w.thrift
	weights := w.weights()
	w.leasts = make([]float64, len(w.tasks))
	for i, t := range w.board.Tasks {
		w.leasts[i] = shadow.LeastOf(t.Times, weights)
		w.least += w.leasts[i]
	}
	// Lateness is penalised in units of the surcharge. A pool without one borrows a part of the mean.
	busy := 0.0
	for _, t := range w.tasks {
		busy += t.time
	}
	mean := cmp.Or(scarcity, w.thrift*w.running, busy) / busy
	if busy == 0 {
		mean = 1
	}
	for i, p := range w.board.Pools {
		w.pools[i].unit = max(p.Surcharge, mean/10)
	}
	return w.leeway() >= -1e-9*w.least
}

func (w *walker) weights() []float64 {
	weights := make([]float64, len(w.pools))
	for i, p := range w.board.Pools {
		weights[i] = p.Surcharge + w.thrift*p.Price
		if w.pools[i].slots == 0 {
			weights[i] = math.Inf(1)
		}
	}
	return weights
}

// money is the most running cost that the aim allows.
func (w *walker) money() float64 { return min(w.aim.Running, w.aim.Cost) }

// leeway is the weighed time that a plan can waste, on dearer pools and in idle slots, and still meet the aim.
func (w *walker) leeway() float64 {
	leeway, _ := w.worth()
	if w.firstThrift > 0 {
		leeway += w.firstThrift * min(w.money(), 2*(w.running+w.fees))
	}
	return leeway - w.least
}

// worth is the surcharge on all the slots' time until the aim's end, and on one more unit of it.
func (w *walker) worth() (worth, slope float64) {
	end := w.aim.End
	if math.IsInf(end, 1) {
		end = w.end()
	}
	for _, s := range w.board.Slots {
		if surcharge := w.board.Pools[s.Pool].Surcharge; s.Start < end {
			worth, slope = worth+surcharge*(end-s.Start), slope+surcharge
		}
	}
	return worth, slope
}

func (w *walker) busySlots() float64 { return float64(min(len(w.slots), len(w.tasks))) }

// adapt cools the walk, and moves the penalties towards the limits that are not being kept.
func (w *walker) adapt(progress float64) {
	leeway := max(w.leeway(), 0)
	w.temperature = leeway / w.busySlots() * w.heat * (1 - progress/2)
	w.temperature = min(w.temperature, w.least/float64(len(w.tasks)))
	w.target = w.aim.End
	if w.aim.Lower == End {
		if _, slope := w.worth(); slope > 0 {
			w.target -= min(w.pull*leeway/slope, w.aim.End/100)
		}
		if w.affordable() {
			w.thrift = max(w.thrift/thriftStep, w.firstThrift/100)
		} else {
			w.thrift = min(w.thrift*thriftStep, w.firstThrift*100)
		}
	}
	for i := range w.slots {
		s := &w.slots[i]
		if w.isLate(s) {
			s.stress = min(s.stress*stressRise, mostStress)
		} else {
			s.stress = max(s.stress*stressFall, w.leastStress)
		}
		p := w.board.Pools[s.pool]
		s.weight = (1-w.deferred)*p.Surcharge + w.thrift*p.Price
		s.rate = w.deferred*p.Surcharge + s.stress*w.pools[s.pool].unit
		if w.aim.Lower != Running && !math.IsInf(w.aim.Cost, 1) {
			s.fee = w.thrift * w.board.Slots[i].Fee
		}
		s.charged = w.charge(s, s.end, s.tasks)
	}
}

// charge is the penalty and fee of a slot that ends then with so many tasks.
func (w *walker) charge(s *slot, end float64, tasks int32) float64 {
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
