package predict

import (
	"math"
	"slices"
)

// raiseForOverruns raises the model when no task has finished and some have run for
// longer than it allows. Once they are far past it, they may be only half done.
func (m *Model) raiseForOverruns(bounds []observation) {
	raise := func(overrun float64) float64 { return max(1, overrun*min(overrun, 2)) }
	worst := m.overruns(bounds)
	factor := 1.0
	for _, w := range worst {
		// A cluster may be slower than it claims, and that must not count against the others.
		factor = max(factor, raise(w.overrun/max(1, w.speed)))
	}
	m.layers = append(m.layers, &layer{level: math.Log(factor)})
	for _, w := range worst {
		if needed := raise(w.overrun); needed > factor {
			m.speeds[w.cluster] = w.speed * factor / needed
		}
	}
}

type clusterOverrun struct {
	cluster        string
	speed, overrun float64
}

// overruns gives for each cluster how many times longer its tasks have run
// than the model allows. A history also allows for the longest of so many
// tasks being far above the usual.
func (m *Model) overruns(bounds []observation) []clusterOverrun {
	allowance := 0.0
	if m.basis != FromEstimate {
		allowance = max(m.spread.mean, m.spread.deviation*math.Sqrt(2*math.Log(float64(1+len(bounds)))))
	}
	var worst []clusterOverrun
	for _, bound := range bounds {
		at := slices.IndexFunc(worst, func(w clusterOverrun) bool { return w.cluster == bound.Cluster })
		if at < 0 {
			at = len(worst)
			worst = append(worst, clusterOverrun{cluster: bound.Cluster, speed: m.Speed(bound.Cluster, bound.Speed)})
		}
		allowed := math.Exp(m.typical(bound.Parameters).value+allowance) / worst[at].speed / m.Gain(bound.Cores)
		worst[at].overrun = max(worst[at].overrun, bound.Runtime.Seconds()/allowed)
	}
	return worst
}
