package bandwidthstudy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// rule is a way to place jobs. The baseline has no threshold.
type rule struct {
	selector  oar.Selector
	threshold units.Slowdown
	penalty   bool
}

// rules lists the rules to compare, with the baseline first.
func (d *Design) rules() []rule {
	rules := []rule{{selector: oar.Consumable}}
	for _, threshold := range d.thresholds {
		for _, penalty := range d.penalty {
			rules = append(rules, rule{oar.LessConsume, threshold, penalty})
		}
	}
	return rules
}

func (r rule) String() string {
	switch {
	case r.selector == oar.Consumable:
		return "the baseline"
	case r.penalty:
		return fmt.Sprintf("threshold %v with penalty", r.threshold)
	}
	return fmt.Sprintf("threshold %v", r.threshold)
}

func (r rule) ask(j job) oar.Job {
	return oar.Job{ID: j.ID, Cores: j.Cores, PerCore: units.Resources{Bandwidth: j.bandwidth}, Threshold: r.threshold, Walltime: j.Request}
}

func (d *Design) cluster(r rule) oar.Options {
	options := oar.Options{Policy: d.policy, Selector: r.selector, Penalty: r.penalty, ReqTime: d.reqTime}
	for node := range d.nodes {
		options.Nodes = append(options.Nodes, oar.Node{Name: strconv.Itoa(node), Size: d.node})
	}
	return options
}

// simulation is one workload, played under one rule.
type simulation struct {
	*Design
	rule rule
	// drawn is the whole workload. refusals has the jobs that the rule refuses, with its reasons.
	drawn    []job
	refusals []error
	// played are the jobs that every rule accepts. The results and the buses use the same indices.
	played  []job
	results []elastic.Result
	buses   *buses
	// timeline is what the traces and the plots are made from.
	timeline *timeline.Timeline
}

// play leaves out the jobs that any rule refuses: a rule must not look quick by doing less.
func (d *Design) play(m mix, r rule, seed uint64) (*simulation, error) {
	drawn, err := d.draw(m, seed)
	if err != nil {
		return nil, err
	}
	t := &simulation{Design: d, rule: r, drawn: drawn}
	if _, t.refusals, err = d.filterRunnable(r, drawn); err != nil {
		return nil, err
	}
	strictest := rule{selector: oar.LessConsume, threshold: slices.Min(d.thresholds)}
	if t.played, _, err = d.filterRunnable(strictest, drawn); err != nil {
		return nil, err
	}
	t.timeline = &timeline.Timeline{Nodes: slices.Repeat([]int{d.node.Cores}, d.nodes)}
	jobs := make([]workload.Job, len(t.played))
	for i, j := range t.played {
		jobs[i], t.timeline.Bandwidth = j.Job, append(t.timeline.Bandwidth, j.bandwidth)
		jobs[i].Request = t.walltime(j)
	}
	t.buses = newBuses(d.nodes, d.node.Bandwidth, t.played)
	schedule, err := elastic.Run(jobs, elastic.Options{
		Cluster: d.cluster(r), Ask: func(i int) oar.Job { return r.ask(t.played[i]) }, Model: t.buses, Kill: true, Grace: d.grace,
		PaceChanged: t.timeline.SetPace,
	})
	t.results, t.timeline.Results = schedule.Results, schedule.Results
	return t, err
}

// walltime is a job's request, as the manager lengthens it.
func (sim *simulation) walltime(j job) time.Duration {
	if sim.reqTime {
		return sim.rule.threshold.Of(j.Request)
	}
	return j.Request
}

// filterRunnable asks the local manager which jobs can ever run under a rule.
func (d *Design) filterRunnable(r rule, jobs []job) (accepted []job, refusals []error, err error) {
	manager, err := oar.New(d.cluster(r))
	if err != nil {
		return nil, nil, err
	}
	for _, j := range jobs {
		switch err := manager.Submit(r.ask(j)); {
		case err == nil:
			accepted = append(accepted, j)
		case errors.Is(err, oar.ErrNeverFits):
			refusals = append(refusals, err)
		default:
			return nil, nil, err
		}
	}
	return accepted, refusals, nil
}

func (sim *simulation) measure() metrics.Summary {
	common := metrics.Measure(workload.Workload{Cores: sim.cores()}, sim.results, metrics.Options{CoresPerNode: sim.node.Cores})
	figure := func(key string) metrics.Figure {
		return common[slices.IndexFunc(common, func(f metrics.Figure) bool { return f.Key == key })]
	}
	killed := figure("killed")
	killed.Label = "Killed"
	done := metrics.Figure{Key: "work_done", Label: "Work done", Unit: metrics.Fraction}
	worst := metrics.Figure{Key: "worst_penalty", Label: "Worst penalty"}
	if len(sim.results) > 0 {
		work := 0.0
		for i, j := range sim.played {
			if !sim.results[i].Killed {
				work += j.Run.Seconds() * float64(j.Cores)
			}
		}
		done.Value, worst.Value = new(work/float64(sim.cores()) / *figure("makespan").Value), new(float64(slices.Max(sim.buses.worst)))
	}
	return metrics.Summary{
		figure("jobs"), {Key: "refused", Label: "Refused", Unit: metrics.Count, Value: new(float64(len(sim.refusals)))}, killed,
		figure("mean_wait"), figure("max_wait"), figure("mean_turnaround"), figure("makespan"),
		figure("utilization"), figure("useful_utilization"), done, worst,
	}
}
