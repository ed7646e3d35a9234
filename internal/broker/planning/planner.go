package planning

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// planner is one stage of a snapshot, on one number of ranks, with what has been worked out about it.
type planner struct {
	Snapshot
	StageSnapshot
	// number is the stage's place among the Works, and limit its part of the limits.
	number int
	limit  limits
	// gain is how many times quicker its tasks are on these ranks than predicted.
	gain  float64
	model *predict.Model
	pools []*pool
	// unusable lists the clusters that the tasks do not fit.
	unusable []api.Verdict
	kinds    []kind
	// times is indexed by kind, then pool.
	times [][]taskTime
	// tails gives, for each lease, the time until its running tasks have ended.
	tails []time.Duration
	// thrifty says that money counts for more than a few more jobs in a queue.
	thrifty bool
	// overrun is how long tasks have run that should have ended long ago, or zero.
	overrun time.Duration
}

func newPlanner(snapshot Snapshot, number int, model *predict.Model, ranks int) *planner {
	p := &planner{Snapshot: snapshot, StageSnapshot: snapshot.Stages[number], number: number, limit: snapshot.limits(), model: model}
	p.thrifty = p.Optimize == api.OptimizeCost || p.Capped
	p.gain = model.Gain(Cores(p.Stage, ranks))
	if p.Stage.Spread.MaxRanks > 0 {
		p.Stage, p.Leases = new(*p.Stage), slices.Clone(p.Leases)
		p.Stage.Spread.Ranks = ranks
		for i := range p.Leases {
			p.Leases[i].Closed = p.Leases[i].Closed || p.Leases[i].Ranks != ranks
		}
	}
	p.findSupply()
	p.noteOverruns()
	if p.known() {
		p.sortTasks()
	}
	return p
}

func (p *planner) known() bool { return p.model.Basis() != predict.Unknown && !p.OnTrial }

func (p *planner) predict(index int) predict.Prediction {
	if p.model.Uniform() {
		return p.model.Predict(nil)
	}
	return p.model.Predict(sweep.Values(p.Stage.Sweep, index))
}

// verdicts says what a schedule makes of each cluster.
func (p *planner) verdicts(s schedule) []api.Verdict {
	var verdicts []api.Verdict
	for i, pool := range p.pools {
		reason := p.whyUnused(i)
		if tasks := s.byPool[i].Tasks; tasks > 0 {
			reason = fmt.Sprintf("planned for %d of the tasks that have not started", tasks)
		}
		verdicts = append(verdicts, pool.verdict(reason))
	}
	return append(verdicts, p.unusable...)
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

func (p *planner) whyUnsupplied() string {
	var verdicts []api.Verdict
	for i, pool := range p.pools {
		if reason := p.whyUnfit(i); reason != "" {
			verdicts = append(verdicts, pool.verdict(reason))
		}
	}
	verdicts = append(verdicts, p.unusable...)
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

// scale multiplies a duration, and keeps the result in a range where sums are safe.
func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(min(float64(d)*factor, float64(10*units.MaxDuration)))
}

func fromSeconds(seconds float64) time.Duration { return scale(time.Second, seconds) }
