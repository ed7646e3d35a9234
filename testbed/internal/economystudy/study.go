package economystudy

import (
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// runs has the run of each configuration and seed. A run happens once, when it is first asked for.
type runs map[configuration][]func() (*result, error)

// Study gives the rows of all the studies of a complete design.
func (d *Design) Study(seeds study.Seeds) (study.Study, error) {
	s := study.Study{Headline: []string{"submitted", "admitted", "in_time", "over_budget", "feasible_in_time_share", "admitted_in_time_share", "cost_against_mct"}}
	all := runs{}
	for _, q := range d.questions {
		for _, c := range d.configurations(q) {
			for run := len(all[c]); run < seeds.Count; run++ {
				all[c] = append(all[c], sync.OnceValues(func() (*result, error) { return d.run(c, seeds.At(run)) }))
			}
			s.Configurations = append(s.Configurations, study.Configuration{
				Settings: c.settings(q), Seeds: seeds,
				Run: func(seed uint64) (metrics.Summary, error) { return all.figures(c, int(seed-seeds.First)) },
			})
		}
	}
	s.Trends = func(rows []study.Row) []study.Section { return newFindings(d, all, rows).sections() }
	return s, nil
}

// figures measures a run, beside those of the baselines that the design runs with the same settings.
func (all runs) figures(c configuration, run int) (metrics.Summary, error) {
	ours, err := all[c][run]()
	if err != nil {
		return nil, err
	}
	baselines := map[ga.Algorithm]*result{}
	for _, algorithm := range []ga.Algorithm{ga.MCT, ga.DBC} {
		if theirs := all[c.with(algorithm)]; theirs != nil {
			if baselines[algorithm], err = theirs[run](); err != nil {
				return nil, err
			}
		}
	}
	var plain, alone *result
	if c.checkpoints {
		c.checkpoints = false
		plain, err = all[c][run]()
	}
	if c.greedy {
		c.greedy = false
		alone, err = all[c][run]()
	}
	return slices.Concat(ours.figures(baselines[ga.MCT], baselines[ga.DBC]), ours.wasteFigures(plain), ours.greedFigures(alone)), err
}
