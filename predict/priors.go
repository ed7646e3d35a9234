package predict

import (
	"math"
	"time"
)

// Priors is what is known of a program from elsewhere than its own runs.
type Priors struct {
	// Profile, if set, is a model of this very program, such as package hybrid learns.
	Profile Profile
	// Earlier holds the runs from before the program or its inputs last changed.
	Earlier *History
	// Similar is what jobs like it took, at speed 1. Zero is nothing. With Earlier,
	// it sets the level, and those runs only say what the parameters do.
	Similar Prediction
}

// A Profile gives a task's time at speed 1, and false for parameters that it cannot read.
type Profile func(parameters []string) (time.Duration, bool)

func (p Profile) at(parameters []string) effect {
	if runtime, read := p(parameters); read {
		return effect{value: math.Log(max(runtime, shortest).Seconds())}
	}
	return effect{uncertainty: 1}
}

// fitSimilar makes a model of other programs' runs, if there are any. Its range is wide.
func (m *Model) fitSimilar(priors Priors) {
	const headroom = 3
	earlier, similar := observe(priors.Earlier, nil), priors.Similar
	switch {
	case finished(earlier) > 0:
		m.learn(earlier)
		if similar.Expected > 0 {
			var sum float64
			for _, run := range earlier {
				sum += m.Predict(run.Parameters).Expected.Seconds()
			}
			m.layers = append(m.layers, &layer{level: math.Log(similar.Expected.Seconds() * float64(len(earlier)) / sum)})
		}
	case similar.Expected > 0:
		m.layers = []*layer{{level: math.Log(similar.Expected.Seconds())}}
	default:
		return
	}
	m.margin = headroom - 1
	if similar.Expected > 0 {
		m.margin = max(defaultHeadroom, float64(similar.Upper)/float64(similar.Expected)) - 1
	}
	m.basis, m.spread.upper = FromSimilar, max(m.spread.upper, m.spread.mean+math.Log1p(m.margin))
}
