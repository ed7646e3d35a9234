package bandwidthstudy

import (
	"github.com/gridbroker/gridbroker/internal/base/outfile"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/paraver"
)

// Study gives every mix under every rule.
func (d *Design) Study(seeds study.Seeds) (study.Study, error) {
	rules := d.rules()
	// firsts has the simulations of the first seed, by mix and by rule.
	firsts := make([][]*simulation, len(d.mixes))
	s := study.Study{
		Headline: []string{"refused", "killed", "mean_wait", "makespan", "useful_utilization"},
		Trends:   d.comparisons,
		Sections: func() (all []study.Section) {
			for i, m := range d.mixes {
				all = append(all, detailSections(i+1, m, firsts[i])...)
			}
			return all
		},
		Files: func() (files []outfile.File) {
			for i, m := range d.mixes {
				for _, t := range firsts[i] {
					stem := t.fileStem(i + 1)
					files = append(files, outfile.Bytes(stem+".swf", t.accounting(m)))
					files = append(files, paraver.New(t.timeline).Files(stem)...)
				}
			}
			return files
		},
	}
	for i, m := range d.mixes {
		firsts[i] = make([]*simulation, len(rules))
		for j, r := range rules {
			s.Configurations = append(s.Configurations, study.Configuration{
				Settings: d.settings(m, r), Seeds: seeds,
				Run: func(seed uint64) (metrics.Summary, error) {
					t, err := d.play(m, r, seed)
					if err != nil {
						return nil, err
					}
					if seed == seeds.First {
						firsts[i][j] = t
					}
					return t.measure(), nil
				},
			})
		}
	}
	return s, nil
}

func (d *Design) settings(m mix, r rule) []study.Setting {
	threshold, penalty := study.Setting{Key: "threshold"}, study.Setting{Key: "penalty"}
	if r.threshold > 0 {
		threshold.Value, penalty.Value = float64(r.threshold), study.OnOrOff(r.penalty)
	}
	return []study.Setting{
		{Key: "mix", Value: m.name}, {Key: "selector", Value: string(r.selector)}, threshold, penalty,
		{Key: "req_time", Value: study.OnOrOff(d.reqTime)}, {Key: "policy", Value: string(d.policy)}, {Key: "cores", Value: d.cores()},
	}
}

// comparisons compares each rule with the baseline of its mix.
func (d *Design) comparisons(rows []study.Row) []study.Section {
	keys := []string{"killed", "mean_wait", "makespan", "useful_utilization", "work_done"}
	table := [][]string{{"Mix", "Less Consume at"}}
	for _, key := range keys {
		table[0] = append(table[0], rows[0].Mean(key).Label)
	}
	rules := d.rules()
	for i, row := range rows {
		if r := i % len(rules); r > 0 {
			line := []string{d.mixes[i/len(rules)].name, rules[r].String()}
			for _, key := range keys {
				line = append(line, signed(row.Difference(key, rows[i-r])))
			}
			table = append(table, line)
		}
	}
	return []study.Section{{
		Title: "Against the baseline",
		Text: "The mean difference, seed by seed, with its 95% interval; percentages are points. A job that any rule refuses is left out under all of them, so each plays the same jobs. " +
			"Useful utilisation is the share of core time held by jobs that were not killed. Work done counts those jobs at the time that they need unslowed.",
		Table: table,
	}}
}

func signed(change study.Mean) string {
	if change.Value == nil {
		return change.String()
	}
	text := "+" + change.Unit.Format(*change.Value)
	if *change.Value < 0 {
		text = "−" + change.Unit.Format(-*change.Value)
	}
	if change.Margin != nil {
		text += " ± " + change.Unit.Format(*change.Margin)
	}
	return text
}
