package planning

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
)

// belief is how long the tasks of one stage take, and how sure that is.
type belief struct {
	model *predict.Model
	// unknown says that there is no estimate and no past run, so that the model rests on a stand-in.
	unknown bool
	// centre is the factor on the model's times that is as likely to be too low as too high.
	centre float64
	// levels has, for each draw, the mean time of the unfinished tasks over that at the centre.
	levels series
	// risingLevels has them in order, once level has needed that.
	risingLevels *series
	// doubt is the deviation of the levels, and scatter that of one task about the mean.
	doubt, scatter float64
	// claimDoubt is the deviation of a cluster's speed about its claim, before any task has run there.
	claimDoubt float64
}

// guessed reports whether no run of the program has ended.
func (b *belief) guessed() bool { return b.model.Basis() == predict.FromEstimate }

// level gives a quantile of the levels, which must be final.
func (b *belief) level(share float64) float64 {
	if b.risingLevels == nil {
		b.risingLevels = new(b.levels)
		slices.Sort(b.risingLevels[:])
	}
	return b.risingLevels[placeOf(share)]
}

// taskDoubt is the deviation of one task's time.
func (b *belief) taskDoubt() float64 { return math.Hypot(b.doubt, b.scatter) }

// beliefs gives that of each stage. The groups of a stage share one, as what its tasks prove holds for all of them.
func (s Snapshot) beliefs() (all []*belief) {
	whole := s
	whole.Stages = nil
	var places []int
	for _, stage := range s.Stages {
		if last := len(whole.Stages) - 1; stage.Sibling {
			whole.Stages[last].Unfinished = whole.Stages[last].Unfinished.Union(stage.Unfinished)
		} else {
			whole.Stages = append(whole.Stages, stage)
		}
		places = append(places, len(whole.Stages)-1)
	}
	beliefs := whole.beliefsOfWholeStages()
	for _, place := range places {
		all = append(all, beliefs[place])
	}
	return all
}

func (s Snapshot) beliefsOfWholeStages() []*belief {
	all := make([]*belief, len(s.Stages))
	for i, stage := range s.Stages {
		b := &belief{model: stage.Model, centre: 1, claimDoubt: s.Experience.speedDoubt(s.Policy.SpeedDoubt)}
		if b.model == nil {
			b.model = predict.Fit(stage.Evidence)
		}
		if b.model.Basis() == predict.Unknown {
			// Tasks that outlast the stand-in raise it, so it need only be short.
			stage.Evidence.Estimate = time.Second
			b.model, b.unknown = predict.Fit(stage.Evidence), true
		}
		b.scatter = b.model.Scatter()
		// The mean of few tasks is in doubt even if their distribution is known.
		left := float64(max(stage.Unfinished.Len(), 1))
		b.doubt = math.Hypot(math.Hypot(b.model.Doubt(), b.scatter/math.Sqrt(left)), s.Policy.Drift*left/float64(max(stage.toRun(), 1)))
		if b.unknown {
			b.doubt = s.Policy.UnknownDoubt
		} else if b.guessed() {
			b.centre, b.doubt = s.Experience.miss(s.Policy.EstimateDoubt)
		}
		if b.guessed() && stage.toRun() > 1 {
			b.scatter = s.Policy.UsualScatter
		}
		b.levels = drawLogNormal(freeStream(i), 0, b.doubt)
		all[i] = b
	}
	if slices.ContainsFunc(all, (*belief).guessed) {
		s.weighGuesses(all)
	}
	return all
}

// weighGuesses weighs the beliefs about stages that have only an estimate, or nothing, against the tasks that run and
// against the budget. It draws many candidates from those beliefs, and keeps each by how well it explains both.
func (s Snapshot) weighGuesses(all []*belief) {
	const candidates = 3 * drawCount
	var likelihood func(slack float64) float64
	beside, unknown := s.LeastSpent.Float(), false
	for _, later := range s.Later {
		beside, unknown = beside+later.cost, unknown || later.unknown
	}
	if s.Budget != 0 && !unknown && !slices.ContainsFunc(all, func(b *belief) bool { return b.unknown }) {
		likelihood = s.Experience.slackLikelihood()
	}
	informed := likelihood != nil
	random, logLevels := rand.New(rand.NewPCG(2, 2)), make([][]float64, len(all))
	weights, costs := slices.Repeat([]float64{1}, candidates), slices.Repeat([]credits{beside}, candidates)
	for i, b := range all {
		stage := s.Stages[i]
		task := b.predict(stage, 1).Expected
		if estimates := stage.Evidence.Estimates; estimates != nil {
			first, _ := estimates(sweep.Values(stage.Stage.Sweep, 1))
			task = scale(task, float64(stage.Evidence.Estimate)/float64(first))
		}
		cost, running := stage.LeastRate.Cost(time.Hour).Float()*task.Hours()*float64(stage.Unfinished.Len()), b.lowerBounds(stage)
		informed = informed || len(running) > 0
		for c, place := range random.Perm(candidates) {
			level := b.doubt * normalAt((float64(place)+0.5)/candidates)
			logLevels[i], costs[c] = append(logLevels[i], level), costs[c]+cost*math.Exp(level)
			for _, ran := range running {
				weights[c] *= max(normalAbove((ran-level)/max(b.scatter, 0.1)), 1e-9)
			}
		}
	}
	if !informed {
		return
	}
	for c := 0; likelihood != nil && c < candidates; c++ {
		weights[c] *= likelihood(math.Log(s.Budget.Float() / max(costs[c], 1e-12)))
	}
	kept := resample(weights, costs)
	for i, b := range all {
		if b.guessed() {
			b.adopt(logLevels[i], kept)
		}
	}
}

// lowerBounds gives the logarithm of how long a few of a guessed stage's tasks have run, over their expected time.
// None of them has finished: they still run, or were cut.
func (b *belief) lowerBounds(stage StageSnapshot) (bounds []float64) {
	if !b.guessed() {
		return nil
	}
	own := stage.Evidence.Own
	for _, run := range spaced(slices.Concat(own.Nearest(nil, own.Len()), stage.Evidence.Running), 4) {
		expected := b.predictFor(run.Parameters).Expected
		bounds = append(bounds, math.Log(run.Runtime.Seconds()*b.model.Speed(run.Cluster, run.Speed)*b.model.Gain(run.Cores)/expected.Seconds()))
	}
	return bounds
}

// resample picks a candidate for each draw, by weight. It walks them in order of cost, so that the draws cover its whole range.
func resample(weights []float64, costs []credits) (kept [drawCount]int) {
	order, total := make([]int, len(weights)), 0.0
	for c, weight := range weights {
		order[c], total = c, total+weight
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	sums := make([]float64, len(order))
	for i, c := range order {
		sums[i] = sums[max(i-1, 0)] + weights[c]
	}
	for d, u := range uniforms[freeStream(0)] {
		at, _ := slices.BinarySearch(sums, u*total)
		kept[d] = order[min(at, len(order)-1)]
	}
	return kept
}

// adopt takes the kept candidates as the levels, and centres the belief on their median.
func (b *belief) adopt(logLevels []float64, kept [drawCount]int) {
	var drawn series
	for d, c := range kept {
		drawn[d] = logLevels[c]
	}
	median := drawn.quantile(0.5)
	b.centre, b.doubt = b.centre*math.Exp(median), max(stat.StdDev(drawn[:], nil), 0.01)
	for d := range drawn {
		b.levels[d] = math.Exp(drawn[d] - median)
	}
}

// predict gives a task's time at speed 1, at the centre of the belief.
func (b *belief) predict(stage StageSnapshot, task int) predict.Prediction {
	var values []string
	if !b.model.Uniform() {
		values = sweep.Values(stage.Stage.Sweep, task)
	}
	return b.predictFor(values)
}

func (b *belief) predictFor(values []string) predict.Prediction {
	one := b.model.Predict(values)
	return predict.Prediction{Expected: max(scale(one.Expected, b.centre), leastTime), Upper: scale(one.Upper, b.centre)}
}

// timeLeft gives a quantile of the time that a task still needs, given that it has run so long.
func timeLeft(expected, ran seconds, deviation, u float64) seconds {
	deviation = max(deviation, 0.01)
	typical := expected * math.Exp(-deviation*deviation/2)
	survived := normalAbove(min(math.Log(ran/typical)/deviation, 5))
	left := typical*math.Exp(deviation*normalAt(1-survived*(1-u))) - ran
	// A task that is far past its time does not follow the model. It may go on as long again.
	return max(left, 2*u*(ran-typical*math.Exp(3*deviation)), 0)
}
