package economystudy

import (
	"sync"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// runs has the run of each configuration and seed. A run happens once, when it is first asked for.
type runs map[configuration][]func() (*result, error)

// Study gives the rows of all the studies of a complete design.
func (d *Design) Study(seeds int) (study.Study, error) {
	s := study.Study{Headline: []string{"submitted", "admitted", "in_time", "over_budget", "admitted_in_time_share", "cost_against_mct"}}
	all := runs{}
	for _, q := range d.questions {
		for _, c := range d.configurations(q) {
			for seed := len(all[c]) + 1; seed <= seeds; seed++ {
				all[c] = append(all[c], sync.OnceValues(func() (*result, error) { return d.run(c, uint64(seed)) }))
			}
			s.Configurations = append(s.Configurations, study.Configuration{
				Settings: c.settings(q), Seeds: seeds,
				Run: func(seed uint64) (metrics.Summary, error) { return all.figures(c, seed) },
			})
		}
	}
	s.Trends = func(rows []study.Row) []study.Section { return newFindings(d, all, rows).sections() }
	return s, nil
}

func (all runs) figures(c configuration, seed uint64) (metrics.Summary, error) {
	ours, err := all[c][seed-1]()
	if err != nil {
		return nil, err
	}
	var mct *result
	c.algorithm = ga.MCT
	if all[c] != nil {
		if mct, err = all[c][seed-1](); err != nil {
			return nil, err
		}
	}
	return ours.figures(mct), nil
}
