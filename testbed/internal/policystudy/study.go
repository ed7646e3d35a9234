package policystudy

import (
	"slices"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// scenario is one workload on one platform, with one kind of estimates. The policies are compared on it.
type scenario struct {
	platform  platform
	source    source
	estimates replay.Estimates
	// log is the workload of a source that is a file.
	log     workload.Workload
	entries []*entry
}

// entry is one policy in one scenario.
type entry struct {
	replay.Options
	compared bool
	// detail comes from the first seed, and stays nil if there is no job.
	detail *detail
}

// Study reads the logs of a complete design, and gives all its combinations.
func (d *Design) Study(seeds study.Seeds) (study.Study, error) {
	scenarios, err := d.scenarios()
	s := study.Study{
		Headline: []string{"jobs", "dropped", "mean_wait", "mean_turnaround", "mean_floored_slowdown_10", "utilization"},
		Sections: func() []study.Section { return sections(scenarios) },
	}
	for _, scenario := range scenarios {
		for _, e := range scenario.entries {
			s.Configurations = append(s.Configurations, scenario.configuration(e, seeds))
		}
	}
	return s, err
}

func (d *Design) scenarios() (scenarios []*scenario, err error) {
	for _, platform := range d.platforms {
		for _, source := range d.sources {
			var log workload.Workload
			machine := platform
			if source.file != "" {
				if log, err = workload.Load(source.file, workload.Options{Cores: platform.cores}); err != nil {
					return nil, err
				}
				machine.cores = log.Cores
			}
			for _, estimates := range d.estimates {
				scenarios = append(scenarios, &scenario{machine, source, estimates, log, d.entries(estimates, platform)})
			}
		}
	}
	return scenarios, nil
}

func (d *Design) entries(estimates replay.Estimates, on platform) (entries []*entry) {
	for _, policy := range d.policies {
		options := replay.Options{Policy: policy, Estimates: estimates, CoresPerNode: on.CoresPerNode}
		orders := []replay.Order{replay.DefaultOrder(policy, estimates)}
		switch policy {
		case oar.EASY, oar.Conservative:
			if len(d.orders) > 0 {
				orders = d.orders
			}
		case oar.Gang:
			options.Quantum = d.quantum
		}
		for i, order := range orders {
			options.Order = order
			entries = append(entries, &entry{Options: options, compared: i == 0 && len(d.compared) == 2 && slices.Contains(d.compared, policy)})
		}
	}
	return entries
}

func (s *scenario) configuration(e *entry, seeds study.Seeds) study.Configuration {
	load := study.Setting{Key: "load", Value: s.source.load}
	if s.source.file != "" { // A replay draws no random number, so a log needs one run.
		load.Value, seeds.Count = nil, 1
	}
	return study.Configuration{
		Settings: []study.Setting{
			{Key: "platform", Value: s.platform.name}, {Key: "cores", Value: s.platform.cores}, {Key: "workload", Value: s.source.name}, load,
			{Key: "estimates", Value: string(s.estimates)}, {Key: "policy", Value: string(e.Policy)}, {Key: "order", Value: string(e.Order)},
		},
		Seeds: seeds,
		Run:   func(seed uint64) (metrics.Summary, error) { return s.run(e, seed, seed == seeds.First) },
	}
}

func (s *scenario) run(e *entry, seed uint64, keepDetail bool) (metrics.Summary, error) {
	w, err := s.workload(seed)
	if err != nil {
		return nil, err
	}
	results, err := replay.Run(w, e.Options)
	if err != nil {
		return nil, err
	}
	if keepDetail && len(results) > 0 {
		e.detail = e.keepDetail(results, w.Cores)
	}
	return metrics.Measure(w, results, s.platform.Options), nil
}

func (s *scenario) workload(seed uint64) (workload.Workload, error) {
	if s.source.file != "" {
		return s.log, nil
	}
	return workload.Generate(workload.Model{Cores: s.platform.cores, Jobs: s.source.jobs, Load: s.source.load, Seed: seed})
}
