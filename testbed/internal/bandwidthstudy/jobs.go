package bandwidthstudy

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// job is a run of an application. It asks for just the time that it needs when nothing slows it.
type job struct {
	workload.Job
	class class
	// bandwidth is the memory bandwidth that each core uses.
	bandwidth units.Bandwidth
}

// draw gives the jobs of a seed. Every mix gets the same arrivals, and the same target sizes and runtimes.
// Each job becomes the application of its class that is nearest to its target.
func (d *Design) draw(m mix, seed uint64) ([]job, error) {
	// At this load a few dozen jobs arrive within hours, so no night lies between them.
	const briskLoad = 10
	model, err := workload.Generate(workload.Model{Cores: d.cores(), Jobs: d.jobs, Load: briskLoad, Seed: seed})
	if err != nil {
		return nil, err
	}
	stretch := float64(d.meanGap) * float64(d.jobs) / float64(max(model.Jobs[d.jobs-1].Submit, time.Second))
	ranks := rand.New(rand.NewPCG(seed, 1)).Perm(d.jobs)
	jobs := make([]job, d.jobs)
	for i, wish := range model.Jobs {
		c := m.classAt(100 * (float64(ranks[i]) + 0.5) / float64(d.jobs))
		a := nearest(d.applications[c], wish)
		submit := time.Duration(float64(wish.Submit) * stretch).Round(time.Second)
		jobs[i] = job{workload.Job{ID: wish.ID, Submit: submit, Run: a.run, Request: a.run, Cores: a.tasks}, c, a.bandwidth}
	}
	return jobs, nil
}

// classAt gives the class at a percentile, from 0 to 99, of the mix.
func (m mix) classAt(percentile float64) class {
	c := low
	for upTo := m.percent[low]; percentile >= float64(upTo); upTo += m.percent[c] {
		c++
	}
	return c
}

// nearest picks the application that is closest in size, and then in runtime. Both are compared as ratios.
func nearest(applications []application, wish workload.Job) application {
	apart := func(a, b float64) float64 { return math.Max(a/b, b/a) }
	size := func(a application) float64 { return apart(float64(a.tasks), float64(wish.Cores)) }
	length := func(a application) float64 { return apart(a.run.Seconds(), wish.Run.Seconds()) }
	return slices.MinFunc(applications, func(a, b application) int {
		return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(length(a), length(b)))
	})
}
