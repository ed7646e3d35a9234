package workload

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/testbed/swf"
)

const (
	// DefaultLoad is the load of a Model that gives none.
	DefaultLoad = 0.7
	maxLoad     = 100

	// maxCaution is the most by which a user multiplies a run time.
	maxCaution = 5
)

// Model describes a workload after Lublin and Feitelson.
type Model struct {
	Cores, Jobs int
	// Load is the work of all jobs over what the machine can do until the last is submitted.
	Load float64
	Seed uint64
}

// Generate draws a workload that starts at midnight. The same model gives the same jobs, and
// another Load changes only when they are submitted.
func Generate(m Model) (Workload, error) {
	m.Load = cmp.Or(m.Load, DefaultLoad)
	if err := m.check(); err != nil {
		return Workload{}, err
	}
	draw := lublin{rand.New(rand.NewPCG(m.Seed, 0))}
	jobs, arrivals := make([]Job, m.Jobs), make([]float64, m.Jobs)
	var coreSeconds, gaps float64
	for i := range jobs {
		cores := draw.size(m.Cores)
		run := draw.run(cores)
		jobs[i] = Job{ID: strconv.Itoa(i + 1), Run: run, Request: estimate(run, draw.random), Cores: cores}
		coreSeconds += float64(cores) * run.Seconds()
		gaps += draw.gap()
		arrivals[i] = gaps
	}
	span := coreSeconds / float64(m.Cores) / m.Load
	if span > swf.MaxTime.Seconds() {
		return Workload{}, fmt.Errorf("%d jobs at a load of %v would arrive over more than the limit of 100 years; take fewer jobs or a higher load", m.Jobs, m.Load)
	}
	// The gaps are scaled before the cycle bends them, so that a day keeps its 24 hours at any load.
	cycle := newDailyCycle()
	scale := cycle.arrivalsBy(span) / gaps
	for i := range jobs {
		jobs[i].Submit = time.Duration(math.Round(cycle.clockAt(arrivals[i]*scale))) * time.Second
	}
	return Workload{Cores: m.Cores, Jobs: jobs, Dropped: map[string]int{}}, nil
}

func (m Model) check() error {
	if m.Jobs < 1 || m.Jobs > maxJobs {
		return fmt.Errorf("a workload has from 1 to %d jobs, not %d", maxJobs, m.Jobs)
	}
	if !(m.Load > 0 && m.Load <= maxLoad) {
		return fmt.Errorf("a load is above 0 and at most %d, where 1 fills the machine, not %v", maxLoad, m.Load)
	}
	return checkCores(m.Cores)
}

// estimate is what a user asks for: the run time, times a log-uniform caution, up to the next round value.
// The largest is above any run time of the model, so no job is killed.
func estimate(run time.Duration, random *rand.Rand) (request time.Duration) {
	wanted := time.Duration(float64(run) * math.Pow(maxCaution, random.Float64()))
	for _, minutes := range [...]time.Duration{1, 5, 10, 15, 30, 60, 2 * 60, 4 * 60, 8 * 60, 12 * 60, 18 * 60, 24 * 60, 36 * 60, 48 * 60} {
		request = minutes * time.Minute
		if request >= wanted {
			break
		}
	}
	return request
}
