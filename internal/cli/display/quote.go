package display

import (
	"fmt"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// Quote shows the limits of an application and the plans for it.
func Quote(name string, quote api.Quote, now time.Time) string {
	limits := newTable("ll")
	limits.add("budget", budget(quote.Budget))
	limits.add("deadline", deadline(quote.Deadline, now))
	limits.add("optimize", string(quote.Optimize))
	heading := fmt.Sprintf("Quote for %s: %s\n", Line(name), Count(quote.Tasks, "task"))

	note := Line(quote.Note)
	if quote.Basis == api.BasisUnknown {
		note = "The cost and the end are unknown.\n" + note
	}
	unusable := ""
	if len(quote.Unusable) > 0 {
		unusable = "These clusters cannot take the tasks:\n" + verdicts(quote.Unusable)
	}
	return paragraphs(heading+limits.String(), plans(quote), note, unusable)
}

func budget(amount *units.Credits) string {
	if amount == nil {
		return "none"
	}
	return Credits(*amount)
}

func deadline(at, now time.Time) string {
	if at.IsZero() {
		return "none"
	}
	return Moment(at, now)
}

func plans(quote api.Quote) string {
	if len(quote.Plans) == 0 {
		return ""
	}
	t := newTable("lrrrrll", "PLAN", "CREDITS", "UP TO", "TIME", "UP TO", "TASKS BY SITE")
	for i, plan := range quote.Plans {
		t.add(planName(i, len(quote.Plans)), rough(plan.Cost), rough(plan.CostUpper),
			seconds(plan.Duration), seconds(plan.DurationUpper), tasksBySite(plan), planRemark(plan, quote))
	}
	return t.String()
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
	switch {
	case plan.Chosen && quote.Feasible:
		return "<- chosen"
	case plan.WithinLimits:
		return ""
	case quote.Budget != nil && plan.Cost > *quote.Budget:
		return "over budget"
	}
	return "too late"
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
		t.add(verdict.Site+"/"+verdict.Cluster, verdict.Reason)
	}
	return t.String()
}
