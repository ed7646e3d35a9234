package predict_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/predict"
)

// A law gives a task's typical seconds from its size and its method.
type law func(size float64, method int) float64

// A sweep draws tasks with a size, a method and a seed that changes nothing.
type sweep struct {
	law   law
	noise func(*rand.Rand) float64
}

func logNormal(sigma float64) func(*rand.Rand) float64 {
	return func(rng *rand.Rand) float64 { return math.Exp(sigma * rng.NormFloat64()) }
}

func stragglers(rng *rand.Rand) float64 {
	if rng.IntN(20) == 0 {
		return 10
	}
	return logNormal(0.1)(rng)
}

func constant(float64, int) float64           { return 60 }
func linear(size float64, _ int) float64      { return 20 + size }
func power(size float64, _ int) float64       { return size * size / 100 }
func byMethod(_ float64, method int) float64  { return []float64{5, 60, 300}[method] }
func product(size float64, m int) float64     { return linear(size, m) * byMethod(size, m) / 60 }
func interacting(size float64, m int) float64 { return math.Pow(size, 0.5+0.5*float64(m)) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (s sweep) run(rng *rand.Rand, size int) predict.Run {
	method := rng.IntN(3)
	return predict.Run{
		Parameters: []string{strconv.Itoa(rng.IntN(1e6)), strconv.Itoa(size), []string{"lu", "qr", "svd"}[method]},
		Cluster:    "a",
		Speed:      1,
		Runtime:    seconds(s.law(float64(size), method) * s.noise(rng)),
	}
}

// draw gives runs with sizes from low to high.
func (s sweep) draw(rng *rand.Rand, count, low, high int) []predict.Run {
	runs := make([]predict.Run, count)
	for i := range runs {
		runs[i] = s.run(rng, low+rng.IntN(high-low+1))
	}
	return runs
}

func historyOf(runs ...predict.Run) *predict.History {
	var history predict.History
	for _, run := range runs {
		history.Add(run)
	}
	return &history
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// A score holds means over trials.
type score struct {
	bias     float64 // predicted over actual total
	miss     float64 // |ln(predicted / actual)| of a task
	covered  float64 // tasks within Upper
	inMargin float64 // totals within the margin
	margin   float64
}

// assess fits a model in each trial, and scores it on tasks that it has not seen.
func assess(trials int, trial func(*rand.Rand) (predict.Evidence, []predict.Run)) (s score) {
	share := 1 / float64(trials)
	for seed := range trials {
		evidence, tasks := trial(seeded(seed))
		model := predict.Fit(evidence)
		predicted, actual, each := 0.0, 0.0, share/float64(len(tasks))
		for _, task := range tasks {
			p, speed := model.Predict(task.Parameters), model.Speed(task.Cluster, task.Speed)
			expected, took := p.Expected.Seconds()/speed, task.Runtime.Seconds()
			predicted, actual = predicted+expected, actual+took
			s.miss += each * math.Abs(math.Log(expected/took))
			if took <= p.Upper.Seconds()/speed {
				s.covered += each
			}
		}
		s.bias += share * predicted / actual
		s.margin += share * model.Margin()
		if actual <= predicted*(1+model.Margin()) {
			s.inMargin += share
		}
	}
	return s
}

// check wants an accurate score whose bounds hold.
func (s score) check(t *testing.T, bias, miss float64) {
	t.Helper()
	s.checkAccuracy(t, bias, miss)
	if s.covered < 0.85 || s.inMargin < 0.75 {
		t.Error("want 85% of the tasks covered, and the margin to hold in 75% of the trials")
	}
}

// checkAccuracy wants totals right to within bias, and tasks to within miss.
func (s score) checkAccuracy(t *testing.T, bias, miss float64) {
	t.Helper()
	t.Logf("total x%.3f, task error %.3f, covered %.1f%%, margin %.2f held %.0f%%",
		s.bias, s.miss, 100*s.covered, s.margin, 100*s.inMargin)
	if math.Abs(s.bias-1) > bias || s.miss > miss {
		t.Errorf("want the total within %.2f and the task error under %.2f", bias, miss)
	}
}

func TestSweeps(t *testing.T) {
	for _, c := range []struct {
		name       string
		sweep      sweep
		runs       int
		bias, miss float64
	}{
		{"constant", sweep{constant, logNormal(0.01)}, 5, 0.01, 0.02},
		{"noisy, few", sweep{constant, logNormal(0.3)}, 5, 0.1, 0.31},
		{"noisy", sweep{constant, logNormal(0.3)}, 200, 0.02, 0.25},
		{"skewed, few", sweep{constant, logNormal(1)}, 20, 0.1, 1},
		{"skewed", sweep{constant, logNormal(1)}, 2000, 0.05, 0.92},
		{"stragglers", sweep{constant, stragglers}, 300, 0.05, 0.5},
		{"linear, few", sweep{linear, logNormal(0.1)}, 12, 0.05, 0.17},
		{"linear", sweep{linear, logNormal(0.1)}, 200, 0.02, 0.1},
		{"power, few", sweep{power, logNormal(0.1)}, 6, 0.05, 0.14},
		{"power", sweep{power, logNormal(0.3)}, 200, 0.03, 0.26},
		{"categorical, few", sweep{byMethod, logNormal(0.1)}, 15, 0.05, 0.13},
		{"categorical", sweep{byMethod, logNormal(0.3)}, 200, 0.02, 0.26},
		{"size times method", sweep{product, logNormal(0.1)}, 100, 0.03, 0.11},
		{"a law for each method", sweep{interacting, logNormal(0.1)}, 300, 0.04, 0.13},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := assess(60, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
				own := historyOf(c.sweep.draw(rng, c.runs, 10, 1000)...)
				return predict.Evidence{Own: own}, c.sweep.draw(rng, 500, 10, 1000)
			})
			s.check(t, c.bias, c.miss)
			if c.runs >= 200 && s.covered > 0.95 {
				t.Errorf("Upper covers %.1f%%, which wastes money", 100*s.covered)
			}
		})
	}
}

func TestASeedIsIgnored(t *testing.T) {
	const trials = 200
	s, heeded := sweep{product, logNormal(0.3)}, 0
	for seed := range trials {
		model := predict.Fit(predict.Evidence{Own: historyOf(s.draw(seeded(seed), 50, 10, 1000)...)})
		if model.Predict([]string{"1000", "500", "lu"}) != model.Predict([]string{"900000", "500", "lu"}) {
			heeded++
		}
	}
	t.Logf("heeded in %d of %d", heeded, trials)
	if heeded > trials/20 {
		t.Error("want at most one in twenty")
	}
}

func TestSizesNotYetReached(t *testing.T) {
	for _, c := range []struct {
		name       string
		sweep      sweep
		past       bool
		bias, miss float64
	}{
		{"a power law goes on", sweep{power, logNormal(0.05)}, false, 0.1, 0.2},
		{"noise does not", sweep{constant, logNormal(0.3)}, false, 0.05, 0.28},
		{"the past gives the shape", sweep{linear, logNormal(0.1)}, true, 0.05, 0.12},
	} {
		t.Run(c.name, func(t *testing.T) {
			assess(60, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
				evidence := predict.Evidence{Own: historyOf(c.sweep.draw(rng, 40, 10, 100)...)}
				if c.past {
					quicker := sweep{func(size float64, m int) float64 { return c.sweep.law(size, m) / 3 }, c.sweep.noise}
					evidence.Past = historyOf(quicker.draw(rng, 300, 10, 1000)...)
				}
				return evidence, c.sweep.draw(rng, 300, 101, 1000)
			}).check(t, c.bias, c.miss)
		})
	}
}

func TestOwnRunsOverruleThePast(t *testing.T) {
	before, now := sweep{byMethod, logNormal(0.1)}, sweep{linear, logNormal(0.1)}
	assess(30, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
		return predict.Evidence{
			Own:  historyOf(now.draw(rng, 60, 10, 1000)...),
			Past: historyOf(before.draw(rng, 1000, 10, 1000)...),
		}, now.draw(rng, 300, 10, 1000)
	}).check(t, 0.05, 0.14)
}

// midway runs tasks of rising size on so many slots, until so many have finished.
func (s sweep) midway(rng *rand.Rand, slots, finished int) predict.Evidence {
	running, ends := make([]predict.Run, slots), make([]time.Duration, slots)
	for slot := range running {
		running[slot] = s.run(rng, 1+slot)
		ends[slot] = running[slot].Runtime
	}
	evidence := predict.Evidence{Own: &predict.History{}}
	var now time.Duration
	for done := range finished {
		first := 0
		for slot, end := range ends {
			if end < ends[first] {
				first = slot
			}
		}
		now = ends[first]
		evidence.Own.Add(running[first])
		running[first] = s.run(rng, 1+slots+done)
		ends[first] += running[first].Runtime
	}
	for slot, run := range running {
		run.Runtime -= ends[slot] - now
		evidence.Running = append(evidence.Running, run)
	}
	return evidence
}

func TestRunningTasksCorrectForTheShortOnesEndingFirst(t *testing.T) {
	skewed := sweep{constant, logNormal(0.7)}
	for _, c := range []struct {
		name            string
		slots, finished int
		bias, covered   float64
	}{
		{"early in the first wave", 100, 10, 0.25, 0.8},
		{"halfway through it", 100, 50, 0.1, 0.88},
		{"on many slots", 1000, 300, 0.1, 0.88},
		{"after many waves", 200, 5000, 0.06, 0.88},
	} {
		t.Run(c.name, func(t *testing.T) {
			trial := func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
				next := c.slots + c.finished
				return skewed.midway(rng, c.slots, c.finished), skewed.draw(rng, 500, next, 5*next)
			}
			blind := assess(30, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
				evidence, tasks := trial(rng)
				evidence.Running = nil
				return evidence, tasks
			})
			t.Logf("total x%.3f without the running tasks", blind.bias)
			s := assess(30, trial)
			s.checkAccuracy(t, c.bias, 0.7)
			if s.covered < c.covered {
				t.Errorf("want %g%% of the tasks covered", 100*c.covered)
			}
		})
	}
}

// fullEvidence is as much as a fit ever looks at, for three parameters.
func fullEvidence(law law) predict.Evidence {
	rng, s := seeded(1), sweep{law, logNormal(0.2)}
	evidence := s.midway(rng, 1000, 5000)
	evidence.Past = historyOf(s.draw(rng, 5000, 10, 10000)...)
	return evidence
}

func BenchmarkModel(b *testing.B) {
	for _, c := range []struct {
		name string
		law  law
	}{{"constant", constant}, {"interacting", interacting}} {
		evidence := fullEvidence(c.law)
		b.Run(c.name+"/Fit", func(b *testing.B) {
			for b.Loop() {
				predict.Fit(evidence)
			}
		})
		b.Run(c.name+"/Predict", func(b *testing.B) {
			model, task := predict.Fit(evidence), []string{"1", "5000", "lu"}
			for b.Loop() {
				model.Predict(task)
			}
		})
	}
}
