package planning

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// advise names the nearest budget and deadline that would work, for a quote that is not feasible.
func (p *planner) advise(quote *api.Quote) error {
	hard := p.limits()
	// inTime is the cheapest plan that keeps the deadline, or else the fastest.
	inTime, err := p.solve(ga.Cost, limits{hard.time, noBudget})
	if err != nil {
		return err
	}
	// inBudget is the fastest plan that keeps the budget, or else the cheapest.
	inBudget, err := p.solve(ga.Time, limits{noDeadline, hard.money})
	if err != nil {
		return err
	}
	moneyHelps, timeHelps := inTime.end <= hard.time, inBudget.cost <= hard.money
	budget, deadline := p.budgetFor(inBudget), roundUpTime(inBudget.end)
	switch {
	case deadline > units.MaxDuration && !moneyHelps:
		quote.Reason = "the work would take more than ten years on this grid; cut it down, or add sites"
		return nil
	case moneyHelps && timeHelps:
		budget = p.budgetFor(inTime)
		quote.Reason = fmt.Sprintf("%s credits cannot meet the deadline. It would work with --budget %s, or with --deadline %s",
			hard.money, budget, units.FormatDuration(deadline))
	case moneyHelps:
		budget, deadline = p.budgetFor(inTime), roundUpTime(inTime.end)
		quote.Reason = fmt.Sprintf("%s credits cannot pay for the work, whatever the deadline. It would work with --budget %s, and end within %s",
			hard.money, budget, units.FormatDuration(deadline))
	case timeHelps:
		quote.Reason = fmt.Sprintf("no plan ends by the deadline, whatever the budget. It would work with --deadline %s, on a budget of %s",
			units.FormatDuration(deadline), budget)
	default:
		quote.Reason = fmt.Sprintf("no plan keeps the budget, and none ends by the deadline. It would work with --budget %s and --deadline %s",
			budget, units.FormatDuration(deadline))
	}
	if budget > hard.money {
		quote.Reason += p.grantAdvice()
	}
	if quote.Basis == api.BasisHistory {
		quote.Reason += ". This rests on " + quote.Note + "; if these tasks differ, pass --estimate"
	}
	quote.NearestBudget, quote.NearestDeadline = &budget, units.Seconds(deadline)
	return nil
}

func (p *planner) grantAdvice() string {
	if !p.ByBalance {
		return ""
	}
	return fmt.Sprintf(". The account has only %s credits free, so a larger budget needs a grant", p.Free)
}

// One part in slack is added to a nearest limit: a run with none misses it by a hair.
const slack = 25

// budgetFor adds slack to a schedule's cost, also for slow starts, and keeps three digits.
func (p *planner) budgetFor(s schedule) units.Credits {
	amount := s.cost + s.cost/slack
	for _, d := range s.wanted {
		amount += p.rate(d.pool, d.slots).Cost(3 * p.pools[d.pool].startup())
	}
	step := units.MicroCredit
	for amount/step >= 1000 {
		step *= 10
	}
	return (amount + step - 1) / step * step
}

// roundUpTime adds slack, and rounds up to a figure that is printed exactly.
func roundUpTime(d time.Duration) time.Duration {
	d += d / slack
	step := time.Second
	switch {
	case d >= 24*time.Hour:
		step = time.Hour
	case d >= time.Hour:
		step = time.Minute
	}
	return (d + step - 1) / step * step
}
