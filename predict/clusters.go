package predict

import (
	"cmp"
	"math"
	"slices"
)

// A clusterPart is the clusters' share in explaining each run.
type clusterPart struct {
	groups
	priors []float64 // by group, the speed believed before this layer
	fitted []float64
}

func newClusterPart(m *Model, runs []observation) clusterPart {
	c := clusterPart{
		groups: newGroups(runs, func(run Run) string { return run.Cluster }),
		fitted: make([]float64, len(runs)),
	}
	c.priors = make([]float64, len(c.index))
	for i, run := range runs {
		c.priors[c.of[i]] = m.Speed(run.Cluster, run.Speed) // the latest claim stands
	}
	return c
}

// fitClusters runs after the parameters are fitted, so clusters are compared on similar tasks. If
// only one cluster ran some kind of task, the difference is attributed to the tasks.
func (f *fitting) fitClusters() {
	c := &f.clusters
	s := f.partialResiduals(c.fitted)
	f.explain(c.fitted, -1)
	c.tally(s)
	// Most claims are nearly right. Where enough runs show that the clusters differ by more, the runs count for more.
	prior := square(speedSigma)
	if variance, known := c.variance(square(2 * f.deviation)); known {
		prior = max(prior, variance)
	}
	c.shrink(square(f.deviation) / prior)
	for i, group := range c.of {
		c.fitted[i] = c.effects[group]
	}
	f.explain(c.fitted, +1)
}

// variance estimates that of the clusters' effects, less the part that the noise of single runs explains.
// It can be negative. It is not known while a few odd tasks could explain the difference as well.
func (c *clusterPart) variance(noise float64) (variance float64, known bool) {
	const enoughRuns = 8
	var total, sum, squares, overlap float64
	for group, w := range c.weights {
		total, sum, squares, overlap = total+w, sum+c.sums[group], squares+square(c.sums[group])/w, overlap+w*w
	}
	weight := total - overlap/total
	if !(weight >= enoughRuns) {
		return 0, false
	}
	return (squares - sum*sum/total - noise*float64(len(c.weights)-1)) / weight, true
}

// anchor is the effect of the reference cluster, which is taken to be as fast as was believed. The
// reference is the median cluster, so that one wrong claim cannot move it. Of two medians it is the
// one whose believed speed is nearer to 1.
func (f *fitting) anchor() float64 {
	c := f.clusters
	order := make([]int, len(c.effects))
	for group := range order {
		order[group] = group
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.effects[a], c.effects[b]) })
	low, high := order[(len(order)-1)/2], order[len(order)/2]
	if math.Abs(math.Log(c.priors[high])) < math.Abs(math.Log(c.priors[low])) {
		return c.effects[high]
	}
	return c.effects[low]
}

func (f *fitting) speeds() map[string]float64 {
	c, anchor := f.clusters, f.anchor()
	speeds := make(map[string]float64, len(c.index))
	for cluster, group := range c.index {
		speeds[cluster] = usableSpeed(c.priors[group] * math.Exp(anchor-c.effects[group]))
	}
	return speeds
}
