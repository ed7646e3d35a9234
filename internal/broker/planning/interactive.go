package planning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/units"
)

// An interactive application has no runtime to predict, and a person waits for it. It gets one lease:
// the cheapest of those that start soon, for as long as the money lasts.

const (
	usualInteractiveWalltime = 8 * time.Hour
	// leastInteractiveTime is the least that is worth buying, beyond a lease's startup.
	leastInteractiveTime = 2 * time.Second
	// interactivePatience is a wait that a lower price is worth.
	interactivePatience = time.Minute
)

// InteractiveWalltime is the longest that the lease of an interactive stage lasts.
func InteractiveWalltime(stage *api.Stage) time.Duration {
	return cmp.Or(stage.Walltime.Duration(), usualInteractiveWalltime)
}

func (s Snapshot) interactive() bool { return len(s.Stages) == 1 && s.Stages[0].Stage.Interactive }

// interactiveChoice is what the clusters offer an interactive application.
type interactiveChoice struct {
	*planner
	// purchases has the leases that it could buy, the best first.
	purchases []Purchase
	// others says why each other cluster has none.
	others []api.Verdict
	// lacking is the least money that would buy one of those, or zero if money is not what is missing.
	lacking units.Credits
}

func (s Snapshot) chooseInteractive() interactiveChoice {
	c := interactiveChoice{planner: &planner{Snapshot: s, StageSnapshot: s.Stages[0], belief: s.beliefs()[0], gain: 1}}
	c.findSupply()
	for i, pl := range c.pools {
		if reason := c.whyUnfit(i); reason != "" {
			c.others = append(c.others, pl.verdict(reason))
			continue
		}
		rate, longest := pl.rate(1), min(InteractiveWalltime(c.Stage), pl.longest())
		money := min(s.Free, c.freeFor(pl))
		if least := rate.Cost(min(pl.startup()+leastInteractiveTime, longest) + pl.Overhead); least > money {
			c.others = append(c.others, pl.verdict(fmt.Sprintf("its shortest lease costs %s credits, and only %s are free", least, money)))
			c.lacking = min(cmp.Or(c.lacking, least), least)
			continue
		}
		purchase := c.purchaseOf(draft{pool: i, slots: 1, ready: pl.groups[0].ready})
		purchase.Paid = min(rate.Time(money)-pl.Overhead, longest)
		// A shorter job starts sooner. But a user who names a walltime may yet raise the budget to reach it.
		if c.Stage.Walltime > 0 {
			purchase.Longest = longest
		}
		purchase.AtLimit = max(purchase.Paid, purchase.Longest) == pl.MaxPaid
		purchase.Share = Share{Quotas: []Quota{{Tasks: 1}}, End: purchase.StartsIn + purchase.Paid}
		c.purchases = append(c.purchases, purchase)
	}
	slices.SortStableFunc(c.purchases, func(a, b Purchase) int {
		return cmp.Or(cmp.Compare(max(a.StartsIn, interactivePatience), max(b.StartsIn, interactivePatience)),
			cmp.Compare(LeaseRate(a.Offer, a.Shape, 1), LeaseRate(b.Offer, b.Shape, 1)), cmp.Compare(a.StartsIn, b.StartsIn))
	})
	c.others = slices.Concat(c.others, c.failing, c.unusable)
	return c
}

func (c interactiveChoice) whyNone() string {
	if len(c.others) == 0 {
		return "no site has made an offer yet"
	}
	return "no cluster can give the shell a lease: " + listVerdicts(c.others)
}

func (s Snapshot) proposeInteractive() Proposal {
	c := s.chooseInteractive()
	part := Part{Kinds: []taskset.Set{c.Unfinished}}
	var verdict Verdict
	for _, lease := range c.Leases {
		part.Shares = append(part.Shares, Share{Quotas: []Quota{{Tasks: c.Unstarted.Len()}}, End: lease.StartsIn + lease.Left})
		verdict.Clusters = append(verdict.Clusters, api.Verdict{Site: lease.Site, Cluster: lease.Cluster, Reason: "it has the shell's lease"})
	}
	switch {
	case len(c.Leases) > 0:
		verdict.Clusters = append(verdict.Clusters, c.unusable...)
	case len(c.purchases) > 0:
		part.Purchases = c.purchases[:1]
		verdict.Clusters = append([]api.Verdict{{Site: c.purchases[0].Site, Cluster: c.purchases[0].Offer.Cluster, Reason: "it is the cheapest of those that start soon"}}, c.others...)
	default:
		verdict = Verdict{OutOfBudget: c.lacking > 0, NoCluster: c.lacking == 0, Reason: c.whyNone(), Clusters: c.others}
	}
	return Proposal{Parts: []Part{part}, Verdict: verdict}
}

// quoteInteractive gives one plan, whose cost and duration are the most that the lease can come to.
func (s Snapshot) quoteInteractive() (api.Quote, error) {
	c := s.chooseInteractive()
	quote := api.Quote{
		Tasks: 1, Optimize: s.Optimize, SiteBudgets: s.SiteBudgets, Plans: []api.Plan{}, Unusable: slices.Concat(c.failing, c.unusable),
		Basis: api.BasisUnknown, Note: "it lasts until its user leaves",
	}
	switch {
	case len(c.purchases) > 0:
		best := c.purchases[0]
		cost, end := best.hold(), units.Seconds(best.End)
		quote.Feasible, quote.Plans = true, []api.Plan{{
			Cost: cost, CostUpper: cost, Budget: cost, Duration: end, DurationUpper: end, Deadline: end, Chance: 1, GapIn: api.OptimizeCost, WithinLimits: true, Chosen: true,
			Clusters: []api.PlanShare{{Site: best.Site, Cluster: best.Offer.Cluster, Tasks: 1, Cores: best.Shape.Nodes * LeaseUse(best.Offer, best.Shape, 1).Cores, Cost: cost}},
		}}
	case c.lacking > 0:
		quote.Reason, quote.NearestBudget = c.whyNone(), new(roundUpCredits(c.lacking))
		quote.Problem, quote.Advice = quote.Reason, []api.Advice{submitWith(quote.NearestBudget, nil, 0)}
	case len(c.pools)+len(c.failing) == 0 && len(c.unusable) > 0:
		return api.Quote{}, &api.Error{Code: api.CodeInvalid, Message: c.whyNone()}
	default:
		return api.Quote{}, &api.Error{Code: api.CodeUnavailable, Message: c.whyNone()}
	}
	return quote, nil
}
