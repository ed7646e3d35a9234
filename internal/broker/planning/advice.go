package planning

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// LeastSlack is the time that an advised deadline has to spare, at least.
const LeastSlack = time.Minute

// withSlack gives the deadline to advise for work that needs some time. Advice is taken a while after it is given,
// when queues and offers have moved, so the nearest deadline that works now would often be refused then.
func withSlack(needed seconds) time.Duration {
	const share = 0.05
	return (roundUpTime(needed+max(share*needed, LeastSlack.Seconds())) + time.Minute - 1).Truncate(time.Minute)
}

func submitWith(budget *units.Credits, caps api.SiteBudgets, deadline time.Duration) api.Advice {
	return api.Advice{Action: api.ActionSubmit, Amendment: api.Amendment{Budget: budget, SiteBudgets: caps, Deadline: units.Deadline{After: units.Seconds(deadline)}}}
}

// refuse gives a quote its problem and its advice, and the Reason that words both for the command line.
func refuse(quote *api.Quote, problem string, advice ...api.Advice) {
	quote.Problem, quote.Advice, quote.Reason = problem, advice, problem
	for i, one := range advice {
		joint := ", or with "
		if i == 0 {
			joint = ". It would work with "
		}
		quote.Reason += joint + strings.ReplaceAll(strings.Join(one.Flags(), " "), " --", " and --")
	}
}

// advise names the nearest budget and deadline that would work, for a quote that is refused.
func (g *graph) advise(quote *api.Quote) error {
	if err := g.consider(aim{ga.Cost, noLimits(), 0.5, false}); err != nil {
		return err
	}
	needs := g.needs()
	moneyHelps, timeHelps := !math.IsInf(needs.money, 1), !math.IsInf(needs.time, 1)
	if !moneyHelps && g.capsBind() {
		return g.adviseOnCaps(quote, needs.time)
	}
	// With no time to spare the quickest plan will run, and with no money to spare the cheapest.
	budget, deadline := g.flags(slices.MinFunc(g.considered, func(a, b *plan) int {
		if timeHelps {
			return cmp.Compare(a.end(), b.end())
		}
		return cmp.Compare(a.cost(), b.cost())
	}))
	deadline = withSlack(deadline.Seconds())
	if timeHelps {
		budget, deadline = min(budget, g.Spent+fromCredits(g.limits.money)), withSlack(needs.time)
	}
	if moneyHelps {
		budget = g.budgetFor(needs.money)
	}
	if moneyHelps && !timeHelps && !g.Deadline.IsZero() {
		deadline = roundUpTime(g.limits.time)
	}
	money := "a budget of " + (g.Spent + g.Free).String()
	if g.ByBalance {
		money = "the account's balance of " + g.Free.String()
	}
	moreMoney, moreTime := submitWith(&budget, nil, 0), submitWith(nil, nil, deadline)
	switch {
	case deadline > units.MaxDuration && !moneyHelps:
		refuse(quote, "the work would take more than ten years on this grid; cut it down, or add sites")
		return nil
	case moneyHelps && timeHelps:
		refuse(quote, money+" cannot meet the deadline", moreMoney, moreTime)
	case moneyHelps:
		refuse(quote, money+" cannot pay for the work, whatever the deadline", moreMoney)
		quote.Reason += ", and end within " + units.FormatDuration(deadline)
	case timeHelps:
		refuse(quote, "no plan ends by the deadline, whatever the budget", moreTime)
		quote.Reason += ", on a budget of " + budget.String()
	default:
		refuse(quote, "no plan keeps the budget, and none ends by the deadline", submitWith(&budget, nil, deadline))
	}
	if g.ByBalance && budget > g.Free {
		note := fmt.Sprintf(". The account has only %s credits free, so a larger budget needs a grant", g.Free)
		quote.Reason += note
		if moneyHelps && !timeHelps {
			quote.Reason = fmt.Sprintf("%s. It needs a grant from the broker's admin, so that it can spend %s credits", quote.Problem, budget)
		}
		quote.Problem += note
		// No budget helps until the account has the credits.
		quote.Advice = slices.DeleteFunc(quote.Advice, func(a api.Advice) bool { return a.Budget != nil })
		quote.Advice = append(quote.Advice, api.Advice{Action: api.ActionGrant, Credits: budget - g.Spent - g.Free})
	}
	if quote.Basis == api.BasisHistory || quote.Basis == api.BasisProfile {
		quote.Problem += ". This rests on " + quote.Note + "; if these tasks differ, give an estimate"
		quote.Reason += ". This rests on " + quote.Note + "; if these tasks differ, pass --estimate"
	}
	quote.NearestBudget, quote.NearestDeadline = &budget, units.Seconds(deadline)
	return nil
}

// adviseOnCaps says what would work, for a quote that is refused because of the sites' caps. needed is the time that would do under them, or +Inf.
func (g *graph) adviseOnCaps(quote *api.Quote, needed seconds) error {
	raised, end, err := g.raisedCaps()
	var advice []api.Advice
	if raised != nil {
		quote.NearestSiteBudgets, quote.NearestBudget, quote.NearestDeadline = raised, new(raised.Total()), units.Seconds(withSlack(end))
		advice = append(advice, submitWith(nil, raised, 0))
		if end > g.limits.time {
			advice[0].Deadline.After = quote.NearestDeadline
		}
	}
	if !math.IsInf(needed, 1) {
		quote.NearestDeadline = max(quote.NearestDeadline, units.Seconds(withSlack(needed)))
		advice = append(advice, submitWith(nil, nil, withSlack(needed)))
	}
	problem := "no plan keeps its limits on what is left at the sites: " + g.DescribeCaps()
	if advice == nil {
		problem += ". Raise an allocation, add a site, or cut the work down"
	}
	refuse(quote, problem, advice...)
	return err
}
