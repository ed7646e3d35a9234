package economystudy

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

// findings makes the report's tables and plots from the rows of a design.
type findings struct {
	*Design
	runs runs
	rows map[configuration]study.Row
}

func newFindings(d *Design, all runs, rows []study.Row) findings {
	f := findings{d, all, map[configuration]study.Row{}}
	for _, q := range d.questions {
		for _, c := range d.configurations(q) {
			f.rows[c], rows = rows[0], rows[1:]
		}
	}
	return f
}

func (f findings) sections() (all []study.Section) {
	for _, q := range f.questions {
		section := study.Section{Table: f.table(q)}
		switch q {
		case algorithmsStudy:
			section.Title, section.Text = "Planners", "Prices are fixed, and all planners get the same predictor, admission rule and replanning. Bars are 95% confidence intervals."
			section.Pictures = []study.Picture{
				f.againstLoad("kept", "Deadlines met, of admitted applications", "admitted_in_time_share"),
				f.againstLoad("in-time", "Deadlines met, of all submitted", "submitted_in_time_share"),
				f.againstLoad("refusals", "Refused, at submission or after a trial", "refused_share"),
				f.againstLoad("cost", "Cost against MCT's, for applications that both finish in time", "cost_against_mct"),
				f.againstLoad("quotes", "Median error of the firm quote's cost", "firm_quote_cost_error"),
				f.calibration(q, slices.DeleteFunc(f.configurations(q), func(c configuration) bool { return c.algorithm != f.algorithms[0] })),
			}
		case pricingStudy:
			section.Title, section.Text = "Prices", "The GA under three kinds of tariff. Curves are means over the seeds, by the time at which leases were bought."
			section.Pictures = []study.Picture{
				f.overTime("prices", "Price paid", "credits per core-hour", func(p period) float64 { return p.credits / p.coreHours }),
				f.overTime("load", "Load of the grid", "% of cores", func(p period) float64 { return 100 * (p.local + p.leased) }),
				f.overTime("revenue", "Revenue of all sites", "credits per hour", func(p period) float64 { return p.credits / periodLength.Hours() }),
			}
		case estimatesStudy:
			section.Title, section.Text = "Estimates", "The broker learns from tasks that end, keeps to users' estimates, or learns after being told each stage's true mean."
		case replanningStudy:
			section.Title, section.Text = "Replanning and failures", "With failures, each site dies about once a day, for one to three hours."
		case hardStudy:
			section.Title, section.Text = "Hard applications", "A quarter of the budgets are too small, a quarter of the stages scatter widely, and each stage has its own speed on each cluster. Sites fail, and limit the broker's jobs."
			section.Pictures = []study.Picture{f.calibration(q, f.configurations(q))}
		case capsStudy:
			section.Title, section.Text = "Caps by site", "Each application can use three sites. It has a cap for each, or one budget for all three."
		case checkpointsStudy:
			section.Title, section.Text = "Checkpoints", "Tasks of hours run on best-effort cores, which the sites' own users take back with no notice. Sites fail too."
		case greedyStudy:
			section.Title, section.Text = "A greedy account", "One more account comes first, with enough work and money to fill the grid. The figures are those of the others."
		case hurriedStudy:
			section.Title, section.Text = "Hurried applications", "Each wants the earliest end within its budget, and each stage has its own speed on each cluster."
		}
		all = append(all, section)
	}
	return all
}

// results has the runs of a configuration, in the order of their seeds.
func (f findings) results(c configuration) (all []*result) {
	for _, run := range f.runs[c] {
		r, _ := run() // There are rows only if every run has succeeded.
		all = append(all, r)
	}
	return all
}

// columns gives the keys of the metrics that answer a question.
func (q question) columns() []string {
	switch q {
	case hardStudy:
		return []string{"feasible_in_time_share", "admitted_in_time_share", "feasible_refused_share", "infeasible_spent_share", "chance_error", "useful_share"}
	case capsStudy:
		return []string{"feasible_in_time_share", "admitted_in_time_share", "feasible_refused_share", "chance_error", "useful_share"}
	case checkpointsStudy:
		return []string{"wasted_core_hours", "waste_against_plain", "useful_share", "submitted_in_time_share"}
	case greedyStudy:
		return []string{"submitted_in_time_share", "in_time_lost", "admitted_in_time_share", "admitted_share", "greedy_share"}
	case hurriedStudy:
		return []string{"end_against_dbc", "out_of_budget", "feasible_in_time_share", "spent_share", "useful_share"}
	}
	return []string{"admitted_in_time_share", "submitted_in_time_share", "refused_share", "spent_share", "mean_price", "revenue"}
}

func (f findings) table(q question) [][]string {
	var lines [][]string
	for _, c := range f.configurations(q) {
		header, line := []string{""}, []string{c.name(q)}
		for _, key := range q.columns() {
			mean := f.rows[c].Mean(key)
			header, line = append(header, mean.Label), append(line, mean.WithMargin())
		}
		if lines == nil {
			lines = append(lines, header)
		}
		lines = append(lines, line)
	}
	return lines
}

func (f findings) againstLoad(kind, title, key string) study.Picture {
	var trends []plots.Trend
	for _, algorithm := range f.algorithms {
		trend := plots.Trend{Name: fmt.Sprint(algorithm)}
		for _, load := range f.loads {
			trend.Points = append(trend.Points, f.rows[usual(algorithm, load)].Mean(key).At(load)...)
		}
		trends = append(trends, trend)
	}
	return study.Picture{Kind: kind, Plot: plots.Trends(title, "load of the sites' own users", "%", trends)}
}

// overTime draws a measure of each pricing in a dozen steps or so.
func (f findings) overTime(kind, title, axis string, measure func(period) float64) study.Picture {
	var trends []plots.Trend
	for _, c := range f.configurations(pricingStudy) {
		var bySeed [][]period
		for _, r := range f.results(c) {
			bySeed = append(bySeed, r.periods)
		}
		trend, count := plots.Trend{Name: c.name(pricingStudy)}, len(bySeed[0])
		for step, from := max(count/12, 1), 0; from+step <= count; from += step {
			var within []period
			for _, periods := range bySeed {
				within = slices.Concat(within, periods[from:from+step])
			}
			if mean := meanOf(within); mean.coreHours > 0 {
				trend.Points = append(trend.Points, plots.Estimate{X: float64(from+step) * periodLength.Hours(), Y: measure(mean)})
			}
		}
		trends = append(trends, trend)
	}
	return study.Picture{Kind: kind, Plot: plots.Trends(title, "hours since the warm-up", axis, trends)}
}
