package planning

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// shortfallMargin is added to what the rest should cost. A budget is only a cap, and to run out twice is worse than to leave some over.
const shortfallMargin = 1.1

// stopsOnItsBudget reports whether a lack of money would end the application, and a larger budget might let it go on.
func (s Snapshot) stopsOnItsBudget() bool {
	leased := slices.ContainsFunc(s.Stages, func(stage StageSnapshot) bool { return len(stage.Leases) > 0 })
	return s.Capped && !s.ByBalance && !s.Sampling && !s.interactive() && !leased
}

// adviseOnBudget gives the budget that should pay for the rest of the work or, if its cost is unknown, as much again
// as it has had. It has checked that a lease can be bought with that. It gives nothing if no budget would help.
func (s Snapshot) adviseOnBudget() ([]api.Advice, error) {
	const mostDoublings = 40
	if unlimited, err := proposeWithin(s.withoutBudget()); err != nil || unlimited.OutOfBudget {
		return nil, err
	}
	rest, err := s.restOfWork()
	for doublings := 0; err == nil && doublings < mostDoublings && rest.total < units.MaxCredits/4; doublings++ {
		limits := s.limitsFor(rest)
		var proposal Proposal
		if proposal, err = proposeWithin(s.under(limits)); err == nil && !proposal.OutOfBudget {
			return []api.Advice{{Action: api.ActionResume, Amendment: limits}}, nil
		}
		rest.total *= 2
		for site := range s.SiteBudgets {
			rest.bySite[site] = max(2*rest.bySite[site], rest.total/units.Credits(4*len(s.SiteBudgets)))
		}
	}
	return nil, err
}

// shortfall is ample money for the rest of the work, in all and at each site, and the time that goes with it. That is zero if it is unknown.
type shortfall struct {
	total  units.Credits
	bySite map[string]units.Credits
	time   time.Duration
}

// restOfWork prices the cheapest plan that keeps the deadline or, if none does, the cheapest of all.
func (s Snapshot) restOfWork() (shortfall, error) {
	rest := shortfall{total: max(s.Spent+2*s.Free, units.MicroCredit), bySite: map[string]units.Credits{}}
	maps.Copy(rest.bySite, s.SiteBudgets)
	if s.open() {
		return rest, nil
	}
	lifted := s.withoutSimilar().withoutBudget()
	lifted.Optimize = api.OptimizeCost
	g, chosen, err := lifted.choose()
	if err != nil || g.unknown() != nil {
		return rest, err
	}
	f := chosen.play(full)
	if chance, _ := f.chances(g.limits); chance < s.Policy.WarningChance && !s.Deadline.IsZero() {
		s.Deadline = time.Time{}
		return s.restOfWork()
	}
	ample := shortfallMargin * max(f.cost.quantile(s.Policy.FlagsChance), chosen.cost())
	rest = shortfall{max(fromCredits(ample), s.Free+units.MicroCredit), chosen.costBySite(), withSlack(g.wait + f.end.quantile(s.Policy.FlagsChance))}
	for site, cost := range rest.bySite {
		rest.bySite[site] = fromCredits(cost.Float() * ample / max(chosen.cost(), 1e-12))
	}
	return rest, nil
}

// limitsFor gives caps by site if the application has those, or else a total. An application with a deadline gets
// a new one too: once that cannot be kept it would buy speed at any price, and run out again.
func (s Snapshot) limitsFor(rest shortfall) (limits api.Amendment) {
	if !s.Deadline.IsZero() && rest.time < units.MaxDuration {
		limits.Deadline.After = units.Seconds(rest.time)
	}
	if len(s.SiteBudgets) == 0 {
		limits.Budget = new(roundUpCredits(s.Spent + rest.total))
		return limits
	}
	limits.SiteBudgets = maps.Clone(s.SiteBudgets)
	for _, site := range s.Sites {
		if site.Budget != nil && rest.bySite[site.Name] > site.Budget.Left {
			limits.SiteBudgets[site.Name] = roundUpCredits(s.SiteBudgets[site.Name] - site.Budget.Left + rest.bySite[site.Name])
		}
	}
	return limits
}

// withoutBudget lifts the user's own limits on money. The sites' allocations stay.
func (s Snapshot) withoutBudget() Snapshot {
	s.Capped, s.Free, s.Sites = false, units.MaxCredits-s.held(), slices.Clone(s.Sites)
	for i := range s.Sites {
		s.Sites[i].Budget = nil
	}
	return s
}

// under gives the snapshot as it would be with a new budget, while nothing is held.
func (s Snapshot) under(limits api.Amendment) Snapshot {
	s.Free = *api.Application{Budget: limits.Budget, SiteBudgets: limits.SiteBudgets}.TotalBudget() - s.Spent
	s.Sites = slices.Clone(s.Sites)
	for i, site := range s.Sites {
		if site.Budget != nil {
			more := limits.SiteBudgets[site.Name] - s.SiteBudgets[site.Name]
			s.Sites[i].Budget = &Cap{Free: site.Budget.Free + more, Left: site.Budget.Left + more}
		}
	}
	s.SiteBudgets = limits.SiteBudgets
	return s
}
