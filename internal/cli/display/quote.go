package display

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/market"
)

// Quote shows the limits of an application and the plans for it, above a Plot of them, which may be empty.
func Quote(name string, quote api.Quote, plot string, now time.Time) string {
	limits := newTable("ll")
	limits.add("budget", budget(quote))
	limits.add("deadline", deadline(quote.Deadline, now))
	limits.add("optimize", string(quote.Optimize))
	if quote.Spent != nil {
		limits.add("spent", Credits(*quote.Spent)+", which the costs below include; their times count from now")
	}
	if quote.Chance != nil {
		limits.add("chance", wording.Chance(*quote.Chance))
	}
	if quote.Admission != "" {
		limits.add("class", wording.ClassAndAdmission(market.Deadline, quote.Admission))
	}
	if !quote.CheaperAt.IsZero() {
		limits.add("starts", wording.Moment(quote.CheaperAt, now)+", when prices fall")
	}
	tasks := wording.Count(quote.Tasks, "task")
	if quote.ID != "" {
		tasks += " left"
	}
	if quote.Reused > 0 {
		tasks += " to run, " + wording.Number(quote.Reused) + " reused"
	}
	heading := fmt.Sprintf("Quote for %s: %s\n", Line(name), tasks)

	note := ""
	if quote.Note != "" {
		note = "Runtimes: " + Line(quote.Note) + "."
	}
	if quote.Basis == api.BasisUnknown {
		note = "The cost and the end are unknown.\n" + note
	}
	if quote.Reused > 0 && quote.Tasks == 0 {
		note = "No task has to run, so nothing is spent."
	}
	for _, warning := range quote.Warnings {
		note += "\nwarning: " + Line(warning)
	}
	unusable := ""
	if len(quote.Unusable) > 0 {
		unusable = "These clusters cannot take the tasks:\n" + verdicts(quote.Unusable)
	}
	return paragraphs(heading+limits.String(), notReused(quote.NotReused), plans(quote), plot, gap(quote)+note, Line(quote.Unseen), unusable)
}

func budget(quote api.Quote) string {
	switch {
	case quote.Budget == nil:
		return "none"
	case len(quote.SiteBudgets) > 0:
		return fmt.Sprintf("%s, within the caps %s", Credits(*quote.Budget), quote.SiteBudgets)
	}
	return Credits(*quote.Budget)
}

func deadline(at, now time.Time) string {
	if at.IsZero() {
		return "none"
	}
	return wording.Moment(at, now)
}

func plans(quote api.Quote) string {
	if len(quote.Plans) == 0 {
		return ""
	}
	t := newTable("lrrlrllrll", "PLAN", "RANKS", "CREDITS", "RANGE", "TIME", "RANGE", "TO BUY IT", "CHANCE", "TASKS BY SITE")
	for i, plan := range quote.Plans {
		t.add(planName(i, len(quote.Plans)), wording.Number(plan.Ranks), wording.Rough(plan.Cost), wording.CostRange(plan.CostLower, plan.CostUpper),
			seconds(plan.Duration), wording.TimeRange(plan.DurationLower, plan.DurationUpper),
			strings.Join(FlagsToBuy(plan), " "), wording.Percent(plan.Chance), tasksBySite(plan), planRemark(plan, quote))
	}
	if !slices.ContainsFunc(quote.Plans, func(plan api.Plan) bool { return plan.Ranks > 0 }) {
		t.dropColumn(1)
	}
	return t.String()
}

// FlagsToBuy gives the flags that select a plan. It rounds nothing, because a slightly different limit may select
// another plan.
func FlagsToBuy(plan api.Plan) []string {
	return api.Advice{Amendment: plan.Limits()}.Flags()
}

// gap says how close the chosen plan is proved to be to the best possible one. It rounds up, so as not to
// overstate. A plan that is expected to miss a limit is chosen for its chance, so its bound says nothing.
func gap(quote api.Quote) string {
	at := slices.IndexFunc(quote.Plans, func(plan api.Plan) bool { return plan.Chosen })
	if at < 0 || !quote.Feasible || !quote.Plans[at].WithinLimits || quote.Plans[at].GapIn == "" {
		return ""
	}
	const noise = 1e-6
	plan := quote.Plans[at]
	measure := Line(string(plan.GapIn))
	// The chosen plan keeps a safety margin on its limits, so a plan without a margin may look better.
	if slices.ContainsFunc(quote.Plans, func(other api.Plan) bool {
		better := other.Cost < plan.Cost && quote.Optimize == api.OptimizeCost || other.Duration < plan.Duration && quote.Optimize == api.OptimizeTime
		return other.WithinLimits && better
	}) {
		measure += " for the margin that it keeps on your limits, in case tasks run long"
	}
	if permille := math.Ceil(plan.Gap*1000 - noise); permille > 0 {
		return fmt.Sprintf("The chosen plan is within %s%% of the best possible %s.\n", humanize.Ftoa(permille/10), measure)
	}
	return fmt.Sprintf("The chosen plan has the best possible %s.\n", measure)
}

func planName(i, count int) string {
	switch {
	case count == 1:
		return "best"
	case i == 0:
		return "cheapest"
	case i == count-1:
		return "fastest"
	}
	return "between"
}

func planRemark(plan api.Plan, quote api.Quote) string {
	overBudget := quote.Budget != nil && plan.Cost > *quote.Budget
	switch {
	case plan.Chosen && quote.Feasible && overBudget:
		return "<- chosen, but over budget"
	case plan.Chosen && quote.Feasible:
		return "<- chosen"
	case plan.WithinLimits:
		return ""
	case overBudget:
		return "over budget"
	case plan.PastCap:
		return "over a site's cap"
	case plan.PastDeadline:
		return "past the deadline"
	}
	return "costs too much"
}

func tasksBySite(plan api.Plan) string {
	const mostSites = 5
	var names []string
	tasks := map[string]int{}
	for _, share := range plan.Clusters {
		if _, seen := tasks[share.Site]; !seen {
			names = append(names, share.Site)
		}
		tasks[share.Site] += share.Tasks
	}
	var parts []string
	for _, name := range names[:min(len(names), mostSites)] {
		parts = append(parts, fmt.Sprintf("%s %d", name, tasks[name]))
	}
	if len(names) > mostSites {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-mostSites))
	}
	return strings.Join(parts, ", ")
}

func verdicts(list []api.Verdict) string {
	t := newTable("ll")
	for _, verdict := range list {
		t.add(strings.TrimSuffix(verdict.Site+"/"+verdict.Cluster, "/"), verdict.Reason)
	}
	return t.String()
}
