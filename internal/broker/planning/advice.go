package planning

import (
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// advise names the nearest budget and deadline that would work, for a quote that is not feasible.
func (s Snapshot) advise(quote *api.Quote, from solver) error {
	hard := s.limits()
	aim := hard.time
	if s.promising() {
		aim = hard.less(from.margin()).time
	}
	// inTime is the cheapest plan that keeps the deadline, or else the fastest.
	inTime, err := from.solve(ga.Cost, limits{aim, noBudget})
	if err != nil {
		return err
	}
	// inBudget is the fastest plan that keeps the budget, or else the cheapest.
	inBudget, err := from.solve(ga.Time, limits{noDeadline, hard.money})
	if err != nil {
		return err
	}
	moneyHelps, timeHelps := inTime.end <= hard.time, inBudget.cost <= hard.money
	if s.promising() {
		moneyHelps, timeHelps = moneyHelps && inTime.chanceInTime(hard) >= promiseChance, timeHelps && inBudget.costAt(0) <= hard.money
	}
	budget, deadline := inBudget.budget(s.Shared), inBudget.deadline(s.Shared)
	money := "a budget of " + hard.money.String()
	if s.ByBalance {
		money = "the account's balance of " + hard.money.String()
	}
	switch {
	case deadline > units.MaxDuration && !moneyHelps:
		quote.Reason += "the work would take more than ten years on this grid; cut it down, or add sites"
		return nil
	case moneyHelps && timeHelps:
		budget = inTime.budget(s.Shared)
		quote.Reason += fmt.Sprintf("%s cannot meet the deadline. It would work with --budget %s, or with --deadline %s",
			money, budget, units.FormatDuration(deadline))
	case moneyHelps:
		budget, deadline = inTime.budget(s.Shared), inTime.deadline(s.Shared)
		quote.Reason += fmt.Sprintf("%s cannot pay for the work, whatever the deadline. It would work with --budget %s, and end within %s",
			money, budget, units.FormatDuration(deadline))
	case timeHelps:
		quote.Reason += fmt.Sprintf("no plan ends by the deadline, whatever the budget. It would work with --deadline %s, on a budget of %s",
			units.FormatDuration(deadline), budget)
	default:
		quote.Reason += fmt.Sprintf("no plan keeps the budget, and none ends by the deadline. It would work with --budget %s and --deadline %s",
			budget, units.FormatDuration(deadline))
	}
	if budget > hard.money {
		quote.Reason += s.grantAdvice()
	}
	if quote.Basis == api.BasisHistory || quote.Basis == api.BasisProfile {
		quote.Reason += ". This rests on " + quote.Note + "; if these tasks differ, pass --estimate"
	}
	quote.NearestBudget, quote.NearestDeadline = &budget, units.Seconds(deadline)
	return nil
}

func (s Snapshot) grantAdvice() string {
	if !s.ByBalance {
		return ""
	}
	return fmt.Sprintf(". The account has only %s credits free, so a larger budget needs a grant", s.Free)
}
