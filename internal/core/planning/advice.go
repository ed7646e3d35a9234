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
	budget, deadline := roundUpCredits(inBudget.cost), roundUpTime(inBudget.end)
	switch {
	case moneyHelps && timeHelps:
		budget = roundUpCredits(inTime.cost)
		quote.Reason = fmt.Sprintf("%s credits cannot meet the deadline. It would work with --budget %s, or with --deadline %s",
			hard.money, budget, units.FormatDuration(deadline))
	case moneyHelps:
		budget, deadline = roundUpCredits(inTime.cost), roundUpTime(inTime.end)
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

// roundUpCredits adds slack, and keeps three digits.
func roundUpCredits(amount units.Credits) units.Credits {
	amount += amount / slack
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
