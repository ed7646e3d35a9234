package planning

import (
	"github.com/gridbroker/gridbroker/broker/api"
)

// Rank orders the snapshots of one submission that differ in the sites that its stages may use. The least, by slices.Compare, is the best.
func Rank(snapshot Snapshot) []float64 {
	const feasible, pastLimits, refused = 0, 1, 2
	quote, err := price(snapshot.withoutSimilar(), false)
	if err != nil {
		return []float64{refused}
	}
	cost, duration := snapshot.roughCostAndTime()
	if len(quote.Plans) > 0 {
		cost, duration = quote.Plans[0].Cost.Float(), quote.Plans[0].Duration.Duration().Seconds()
	}
	switch {
	case !quote.Feasible && snapshot.Deadline.IsZero():
		return []float64{pastLimits, cost, duration}
	case !quote.Feasible:
		return []float64{pastLimits, duration, cost}
	case snapshot.Optimize == api.OptimizeCost:
		return []float64{feasible, cost, duration}
	case snapshot.Optimize == api.OptimizeTime:
		return []float64{feasible, duration, cost}
	}
	return []float64{feasible, cost * duration, duration}
}

// roughCostAndTime stands in for a plan while the tasks' times are unknown, by taking them all to be alike. Its figures have no unit.
func (s Snapshot) roughCostAndTime() (cost, duration float64) {
	for _, stage := range s.Stages {
		tasks, throughput := float64(stage.Unfinished.Len()), 0.0
		for _, site := range s.Sites {
			for _, cluster := range site.Clusters {
				if site.Exclusion+stage.Exclusions[site.Name]+WhyNotFor(stage.Stage, cluster.Offer, site.offers, site.MaxCores) == "" {
					throughput += cluster.Speed * min(float64(len(cluster.Nodes)*cluster.NodeSize.Cores), tasks*float64(max(stage.Stage.Resources.Cores, 1)))
				}
			}
		}
		cost, duration = cost+tasks*float64(stage.LeastRate), duration+tasks/throughput
	}
	return cost, duration
}
