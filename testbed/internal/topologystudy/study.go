package topologystudy

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/internal/traffic"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

const gangQuantum = 10 * time.Minute

// configuration is one combination of the design's settings.
type configuration struct {
	*platform
	policy   oar.Policy
	selector oar.Selector
	load     float64
}

// Study gives all the combinations of a complete design.
func (d *Design) Study(seeds study.Seeds) (study.Study, error) {
	s := study.Study{Headline: []string{"mean_wait", "mean_turnaround", "utilization", "dilation", "mean_spread", "link_contention"}}
	var configurations []configuration
	for _, p := range d.platforms {
		for _, policy := range d.policies {
			for _, selector := range p.selectors {
				for _, load := range d.loads {
					configurations = append(configurations, configuration{p, policy, selector, load})
				}
			}
		}
	}
	for _, t := range configurations {
		s.Configurations = append(s.Configurations, study.Configuration{
			Settings: []study.Setting{
				{Key: "network", Value: t.network.name}, {Key: "cluster", Value: t.cluster.name}, {Key: "pattern", Value: string(d.round.Pattern)},
				{Key: "policy", Value: string(t.policy)}, {Key: "selector", Value: string(t.selector)}, {Key: "load", Value: t.load},
			},
			Seeds: seeds,
			Run:   func(seed uint64) (metrics.Summary, error) { return d.run(t, seed) },
		})
	}
	s.Trends = func(rows []study.Row) []study.Section { return newFindings(d, configurations, rows).sections() }
	return s, nil
}

func (d *Design) run(t configuration, seed uint64) (metrics.Summary, error) {
	cores, power := t.size()
	w, err := workload.Generate(workload.Model{Cores: cores, Jobs: d.jobs, Load: t.load * (power / float64(cores)), Seed: seed})
	if err != nil {
		return nil, err
	}
	model := traffic.NewModel(t.routed, d.round, len(w.Jobs), seed)
	schedule, err := elastic.Run(w.Jobs, elastic.Options{Model: model, Cluster: oar.Options{
		Nodes: t.nodes, Topology: &t.spec, Policy: t.policy, Selector: t.selector, Seed: seed, Quantum: gangQuantum,
	}})
	if err != nil {
		return nil, err
	}
	return slices.Concat(queueFigures(w, schedule.Results), metrics.Summary{dilation(w, schedule.Results)}, model.Figures()), nil
}

// queueFigures leaves out the figures that these jobs cannot change, and the figures that assume one switch.
func queueFigures(w workload.Workload, results []elastic.Result) metrics.Summary {
	kept := []string{"mean_wait", "mean_turnaround", "mean_floored_slowdown_10", "fairness", "makespan", "throughput", "utilization", "lost_capacity"}
	return slices.DeleteFunc(metrics.Measure(w, results, metrics.Options{}), func(f metrics.Figure) bool { return !slices.Contains(kept, f.Key) })
}

// dilation is the core time that the jobs took, divided by the core time that they compute at speed 1.
func dilation(w workload.Workload, results []elastic.Result) metrics.Figure {
	var taken, computed float64
	for i, job := range w.Jobs {
		taken += float64(job.Cores) * results[i].Job.Run.Seconds()
		computed += float64(job.Cores) * job.Run.Seconds()
	}
	return metrics.Quotient("dilation", "Dilation of core time", metrics.Number, taken, computed)
}
