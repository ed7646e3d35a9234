package planning

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// verdicts says what a plan makes of each cluster.
func (plan *stagePlan) verdicts() []api.Verdict {
	var verdicts []api.Verdict
	for i, pool := range plan.by.pools {
		reason := plan.by.whyUnused(i)
		at, used := plan.find(i)
		if used {
			reason = fmt.Sprintf("planned for %d of the tasks that have not started", plan.loads[at].tasks)
		}
		if len(plan.full) > 0 && plan.full[pool.siteIndex] {
			left := "only " + plan.by.Sites[pool.siteIndex].describeCap() + " are left"
			if used {
				left = reason + "; " + left
			}
			reason = left
		}
		verdicts = append(verdicts, pool.verdict(reason))
	}
	return slices.Concat(verdicts, plan.by.failing, plan.by.unusable)
}

func (p *planner) whyUnused(i int) string {
	if reason := p.whyUnfit(i); reason != "" {
		return reason
	}
	switch {
	case p.Unstarted.Len() == 0:
		return "every task has started"
	case p.Optimize == api.OptimizeCost:
		return "not needed: it would make the plan no cheaper, and the deadline does not call for it"
	case p.Capped:
		return "not needed: within the budget, it would not bring the end nearer at a worthwhile price"
	}
	return "not needed: it would not bring the end nearer at a worthwhile price"
}

// whyUnfit says why a pool can take none of the tasks now, or nothing if it can take some.
func (p *planner) whyUnfit(i int) string {
	pool := p.pools[i]
	switch {
	case pool.Unavailable != "":
		return pool.Unavailable
	case len(pool.groups) == 0:
		return "none of its nodes is up, or the site's limit on cores is used up"
	}
	var shortest time.Duration
	for k := range p.kinds {
		if p.times[k][i].fits {
			return ""
		}
		shortest = p.times[k][i].expected
	}
	if shortest == 0 {
		return ""
	}
	return pool.tooShortFor(shortest)
}

func (p *planner) whyNoCluster() string {
	var verdicts []api.Verdict
	for i, pool := range p.pools {
		if reason := p.whyUnfit(i); reason != "" {
			verdicts = append(verdicts, pool.verdict(reason))
		}
	}
	verdicts = slices.Concat(verdicts, p.failing, p.unusable)
	if len(verdicts) == 0 {
		return "no site has made an offer yet"
	}
	return "no cluster can take the tasks: " + listVerdicts(verdicts)
}

// listVerdicts gives each reason once, with the first few clusters that it holds for.
func listVerdicts(verdicts []api.Verdict) string {
	var reasons []string
	clusters := map[string][]string{}
	for _, v := range verdicts {
		if clusters[v.Reason] == nil {
			reasons = append(reasons, v.Reason)
		}
		clusters[v.Reason] = append(clusters[v.Reason], ClusterName(v.Site, v.Cluster))
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("on %s, %s", firstFew(clusters[reason], ", "), reason)
	}
	return firstFew(reasons, "; ")
}

func firstFew(items []string, separator string) string {
	const most = 5
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(items, separator)
}

// about says which tasks a text is about, unless they are all of the application's.
func (s StageSnapshot) about(text string) string {
	if s.Which != "" {
		text = s.Which + ": " + text
	}
	return aboutStage(s.Name, text)
}

func aboutStage(stage, text string) string {
	if stage == "" {
		return text
	}
	return fmt.Sprintf("stage %s: %s", stage, text)
}

func ofStage(stage StageSnapshot, verdicts []api.Verdict) []api.Verdict {
	verdicts = slices.Clone(verdicts)
	for i := range verdicts {
		verdicts[i].Reason = stage.about(verdicts[i].Reason)
	}
	return verdicts
}
