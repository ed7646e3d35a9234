package topologystudy

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

const turnaround = "mean_turnaround"

// findings makes the report's tables and plots, which show the rows of a design against load.
type findings struct {
	*Design
	rows map[configuration]study.Row
	// shown is the model of the sections that show only one.
	shown networkModel
}

// curve is what to draw of each configuration.
type curve func(configuration) study.Mean

func newFindings(d *Design, configurations []configuration, rows []study.Row) findings {
	f := findings{Design: d, rows: map[configuration]study.Row{}}
	for i, t := range configurations {
		f.rows[t] = rows[i]
	}
	return f
}

func (f findings) sections() (all []study.Section) {
	if f.model == packets {
		all = f.rankings()
	}
	for _, p := range f.platforms {
		if f.model == packets {
			all = append(all, f.sideBySide(p))
		}
		for _, f.shown = range f.models() {
			all = append(all, f.overview(p))
			for _, policy := range f.policies {
				all = append(all, f.underPolicy(p, policy))
			}
		}
	}
	return all
}

// title names the model too, if there are two.
func (f findings) title(p *platform) string {
	if f.model == packets {
		return fmt.Sprintf("%s, with %s", p.title(), f.shown)
	}
	return p.title()
}

func (f findings) overview(p *platform) study.Section {
	base := p.selectors[0]
	var policies []plots.Trend
	for _, policy := range f.policies {
		policies = append(policies, f.trend(string(policy), configuration{platform: p, policy: policy, selector: base}, f.mean(turnaround)))
	}
	return study.Section{
		Title: f.title(p),
		Text: fmt.Sprintf("The table has the mean turnaround under %s, and how each other selector changes it on the same streams of jobs. "+
			"Below zero is better. Margins and bars are 95%% confidence intervals; lines are set a little apart sideways, so that none hides another.", base),
		Pictures: []study.Picture{{Kind: "policies", Plot: plots.Trends("Queue policies, with "+string(base), "load", "mean turnaround, hours", policies)}},
		Table:    f.table(p),
	}
}

// table has a line for each selector, and a column for each policy at the least and at the greatest load.
func (f findings) table(p *platform) [][]string {
	lines := [][]string{{"Selector"}}
	for _, selector := range p.selectors {
		lines = append(lines, []string{string(selector)})
	}
	for _, policy := range f.policies {
		for _, load := range slices.Compact([]float64{f.loads[0], f.loads[len(f.loads)-1]}) {
			lines[0] = append(lines[0], fmt.Sprintf("%s, load %v", policy, load))
			for i, selector := range p.selectors {
				shown := f.change
				if i == 0 {
					shown = f.mean(turnaround)
				}
				lines[1+i] = append(lines[1+i], shown(configuration{p, policy, selector, load, f.shown}).WithMargin())
			}
		}
	}
	return lines
}

func (f findings) underPolicy(p *platform, policy oar.Policy) study.Section {
	section := study.Section{Title: fmt.Sprintf("%s: the selectors under %s", f.title(p), policy), Folded: true}
	draw := func(kind, title, axis string, c curve) {
		var trends []plots.Trend
		for _, selector := range p.selectors {
			trends = append(trends, f.trend(string(selector), configuration{platform: p, policy: policy, selector: selector}, c))
		}
		section.Pictures = append(section.Pictures, study.Picture{Kind: kind, Plot: plots.Trends(title, "load", axis, trends)})
	}
	draw("turnaround", "Mean turnaround", "% above that of "+string(p.selectors[0]), f.change)
	draw("utilization", "Utilisation", "% of core time", f.mean("utilization"))
	draw("spread", "Spread of a job", "mean hops between two cores", f.mean("mean_spread"))
	draw("contention", "Contention", "jobs on a busy link", f.mean("link_contention"))
	draw("balance", "Balance of load", "mean node, % of the busiest", f.mean("load_balance"))
	return section
}

func (f findings) mean(key string) curve {
	return func(t configuration) study.Mean { return f.rows[t].Mean(key) }
}

// change compares the mean turnaround with the turnaround under the platform's first selector.
func (f findings) change(t configuration) study.Mean {
	base := t
	base.selector = t.selectors[0]
	return f.rows[t].Change(turnaround, f.rows[base])
}

// trend follows one configuration through the loads.
func (f findings) trend(name string, t configuration, c curve) plots.Trend {
	trend := plots.Trend{Name: name}
	t.model = f.shown
	for _, t.load = range f.loads {
		trend.Points = append(trend.Points, c(t).At(t.load)...)
	}
	return trend
}
