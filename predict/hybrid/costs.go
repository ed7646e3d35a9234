package hybrid

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// tick is the seconds between two samples of a profiler.
	tick = 0.01
	// jitter is by how much two timings of the same run differ, as a fraction.
	jitter = 0.1
	// slack is how many times the mean block's time a block may plausibly take.
	slack = 10
)

// A cost is an unknown of the system: the seconds of one execution, with a prior. The prior
// regularises the fit: it keeps a block that seldom runs from explaining noise with an absurd time.
type cost struct {
	counts                []float64
	priorMean, priorSigma float64
}

// solve gives the likeliest costs, none negative, for times that are each off by about their noise.
func solve(costs []cost, times, noise []float64) []float64 {
	rows := len(times)
	target := make([]float64, rows+len(costs))
	floats.DivTo(target[:rows], times, noise)
	columns := make([][]float64, len(costs))
	for j, c := range costs {
		columns[j] = make([]float64, len(target))
		floats.DivTo(columns[j][:rows], c.counts, noise)
		columns[j][rows+j], target[rows+j] = 1/c.priorSigma, c.priorMean/c.priorSigma
	}
	return nnls(columns, target)
}

// meanCost is the seconds of the mean execution of a block.
func meanCost(groups []group, seconds float64) float64 {
	return seconds / floats.Sum(each(groups, func(g group) float64 { return floats.Sum(g.counts) }))
}

// profiledCosts gives each group's seconds per execution in the profiled build. The time of a function
// is that of its own blocks, and of any from functions that the profiler never saw, as they were inlined.
func profiledCosts(runs []Run, groups []group) []float64 {
	timesOf := map[string][]float64{}
	for i, run := range runs {
		for function, spent := range run.Times {
			if timesOf[function] == nil {
				timesOf[function] = make([]float64, len(runs))
			}
			timesOf[function][i] = spent.Seconds()
		}
	}
	priorSigma := slack * meanCost(groups, floats.Sum(each(runs, Run.sampledSeconds)))
	seconds := make([]float64, len(groups))
	for _, function := range slices.Sorted(maps.Keys(timesOf)) {
		var members []int
		for j, g := range groups {
			if g.function == function || timesOf[g.function] == nil {
				members = append(members, j)
			}
		}
		costs := each(members, func(j int) cost { return cost{counts: groups[j].counts, priorSigma: priorSigma} })
		noise := each(timesOf[function], func(t float64) float64 { return math.Hypot(math.Sqrt(tick*(t+tick)), jitter*t) })
		for i, found := range solve(costs, timesOf[function], noise) {
			seconds[members[i]] += found
		}
	}
	return seconds
}

// ordinaryCosts corrects the profiled costs by the times of the ordinary build, block by block, since
// counting slows tight loops most, and the profiler sees nothing of shared libraries. It also gives the time to start.
func ordinaryCosts(runs []Run, groups []group, profiled []float64) (seconds []float64, startUp float64) {
	times := each(runs, Run.seconds)
	noise := each(times, func(t float64) float64 { return jitter * (t + tick) })
	explained := 0.0
	for j, g := range groups {
		explained += profiled[j] * floats.Sum(g.counts)
	}
	scale, mean := floats.Sum(times)/max(explained, tick), meanCost(groups, floats.Sum(times))

	// A block that calls a library can take far longer than others. That is believed only if runs left out bear it out.
	var best []cost
	least := math.Inf(1)
	for _, room := range []float64{slack, 1e2 * slack, 1e4 * slack} {
		var costs []cost
		for j, g := range groups {
			costs = append(costs, cost{g.counts, scale * profiled[j], scale*profiled[j]/2 + room*mean})
		}
		costs = append(costs, cost{counts: slices.Repeat([]float64{1}, len(runs)), priorSigma: room * tick / slack})
		if heldOutError := crossValidate(costs, times, noise); heldOutError < least/2 && least > 1 {
			best, least = costs, heldOutError
		}
	}
	seconds = solve(best, times, noise)
	return seconds[:len(groups)], seconds[len(groups)]
}

// crossValidate gives the mean error on runs that the solution did not see, in units of their noise.
func crossValidate(costs []cost, times, noise []float64) float64 {
	const folds = 4
	sum := 0.0
	for fold := range folds {
		blind := slices.Clone(noise)
		for i := fold; i < len(times); i += folds {
			blind[i] = math.Inf(1)
		}
		seconds := solve(costs, times, blind)
		for i := fold; i < len(times); i += folds {
			counts := each(costs, func(c cost) float64 { return c.counts[i] })
			sum += math.Abs(floats.Dot(seconds, counts)-times[i]) / noise[i]
		}
	}
	return sum / float64(len(times))
}
