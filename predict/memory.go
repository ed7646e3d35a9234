package predict

import (
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// memory is what runs have shown of their peak memory.
type memory struct {
	most units.Bytes
	// model counts a byte as a microsecond, since memory depends on parameters as time does. Few callers need it.
	model func() *Model
}

func newMemory(observed ...[]observation) memory {
	var known memory
	var runs []observation
	for _, some := range observed {
		for _, run := range some {
			if run.Memory > 0 && !run.Cut {
				known.most = max(known.most, run.Memory)
				runs = append(runs, observation{Run{Parameters: run.Parameters, Speed: 1, Runtime: time.Duration(run.Memory) * time.Microsecond}, 1})
			}
		}
	}
	known.model = sync.OnceValue(func() *Model {
		m := &Model{speeds: map[string]float64{}, runsOn: map[string]float64{}}
		if len(runs) > 0 {
			m.learn(runs)
		}
		return m
	})
	return known
}

// Memory is what about 90% of such tasks stay under on one node. Zero is unknown.
func (m *Model) Memory(parameters []string) units.Bytes {
	return units.Bytes(m.memory.model().Predict(parameters).Upper / time.Microsecond)
}

// MostMemory is the highest peak of the runs that the model rests on. Zero is unknown.
func (m *Model) MostMemory() units.Bytes { return m.memory.most }
