package topologystudy

import (
	"cmp"
	"context"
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
	model    networkModel
}

// Study gives all the combinations of a complete design.
func (d *Design) Study(seeds study.Seeds) (study.Study, error) {
	if err := d.checkPacketCount(seeds.Count); err != nil {
		return study.Study{}, err
	}
	s := study.Study{Headline: []string{"mean_wait", "mean_turnaround", "utilization", "dilation", "mean_spread", "link_contention"}}
	var configurations []configuration
	for _, p := range d.platforms {
		for _, policy := range d.policies {
			for _, selector := range p.selectors {
				for _, load := range d.loads {
					for _, model := range d.models() {
						configurations = append(configurations, configuration{p, policy, selector, load, model})
					}
				}
			}
		}
	}
	for _, t := range configurations {
		s.Configurations = append(s.Configurations, d.describe(t, seeds))
	}
	s.Trends = func(rows []study.Row) []study.Section { return newFindings(d, configurations, rows).sections() }
	return s, nil
}

func (d *Design) describe(t configuration, seeds study.Seeds) study.Configuration {
	c := study.Configuration{
		Settings: []study.Setting{
			{Key: "network", Value: t.network.name}, {Key: "cluster", Value: t.cluster.name}, {Key: "pattern", Value: string(d.round.Pattern)},
			{Key: "policy", Value: string(t.policy)}, {Key: "selector", Value: string(t.selector)}, {Key: "load", Value: t.load},
		},
		Seeds: seeds,
		LongRun: func(ctx context.Context, seed uint64, advance func(percent int)) (metrics.Summary, error) {
			return d.run(ctx, t, seed, advance)
		},
	}
	if d.model == packets {
		c.Settings = append(c.Settings, study.Setting{Key: "network_model", Value: string(t.model)})
	}
	return c
}

// followed tells what percentage of the jobs has started.
type followed struct {
	*traffic.Model
	jobs    int
	advance func(percent int)
}

func (f followed) Start(now time.Duration, job int, on []elastic.Share) {
	f.Model.Start(now, job, on)
	f.advance(100 * f.Started() / f.jobs)
}

func (d *Design) run(ctx context.Context, t configuration, seed uint64, advance func(percent int)) (metrics.Summary, error) {
	cores, power := t.size()
	w, err := workload.Generate(workload.Model{Cores: cores, Jobs: d.jobs, Load: t.load * (power / float64(cores)), Seed: seed})
	if err != nil {
		return nil, err
	}
	model := traffic.NewModel(t.routed, d.round, len(w.Jobs), seed)
	var paces elastic.Model = model
	if t.model == packets {
		model = traffic.NewPacketModel(ctx, t.routed, d.round, d.packets, len(w.Jobs), seed)
		paces = followed{model, len(w.Jobs), advance}
	}
	schedule, err := elastic.Run(w.Jobs, elastic.Options{Model: paces, Cluster: oar.Options{
		Nodes: t.nodes, Topology: &t.spec, Policy: t.policy, Selector: t.selector, Seed: seed, Quantum: gangQuantum,
	}})
	if err := cmp.Or(ctx.Err(), err); err != nil {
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
