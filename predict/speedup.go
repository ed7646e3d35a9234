package predict

import "math"

// A speedup explains a run by its cores, through Amdahl's law, where that does
// better than what was believed. As a term it is nothing: [Model.Gain] has its effect.
type speedup struct {
	// cores and believed go by run; believed is the logarithm of the gain so far.
	cores    []int
	believed []float64
	serial   float64
	// offset is what the fit leaves to the level.
	offset float64
}

// newSpeedup returns nil unless every run states its cores, and they differ.
func newSpeedup(m *Model, runs []observation) *speedup {
	s, differ := &speedup{}, false
	for _, run := range runs {
		if run.Cores < 1 {
			return nil
		}
		differ = differ || run.Cores != runs[0].Cores
		s.cores, s.believed = append(s.cores, run.Cores), append(s.believed, math.Log(m.Gain(run.Cores)))
	}
	if !differ || m.cores < 1 {
		return nil
	}
	return s
}

func amdahl(serial float64, cores int) float64 { return 1 / (serial + (1-serial)/float64(cores)) }

func (s *speedup) at([]string) effect { return effect{} }

func (s *speedup) smooth(values sample, fitted []float64) (heldOut float64) {
	const steps, leastSerial = 60, 1e-4
	best, least := 0.0, math.Inf(1)
	for step := range steps + 1 {
		s.serial = math.Pow(leastSerial, float64(step)/steps)
		if squares := s.fit(values, fitted); squares < least {
			best, least = s.serial, squares
		}
	}
	s.serial = best
	weight, _ := values.totals()
	// Correct the error for the two fitted parameters, as in generalised cross-validation.
	return s.fit(values, fitted) * square(weight/max(weight-2, 1))
}

// fit writes the values that the present serial part gives, and returns their squared error.
func (s *speedup) fit(values sample, fitted []float64) (squares float64) {
	sum, weight := 0.0, 0.0
	for i, cores := range s.cores {
		fitted[i] = s.believed[i] - math.Log(amdahl(s.serial, cores))
		sum, weight = sum+values.weights[i]*fitted[i], weight+values.weights[i]
	}
	s.offset = sum / weight
	for i := range fitted {
		fitted[i] -= s.offset
		squares += values.weights[i] * square(values.values[i]-fitted[i])
	}
	return squares
}

// adopt makes the learned law the model's, and keeps the layer's level at the model's own cores.
func (s *speedup) adopt(m *Model, l *layer) {
	serial, usual := s.serial, amdahl(s.serial, m.cores)
	m.gain = func(cores int) float64 { return amdahl(serial, cores) / usual }
	l.level -= math.Log(usual) + s.offset
}

// Gain is how many times quicker a task is on so many cores than on those of the evidence.
func (m *Model) Gain(cores int) float64 {
	if m.gain == nil || cores < 1 {
		return 1
	}
	return m.gain(cores)
}
