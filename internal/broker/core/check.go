package core

import (
	"errors"
	"fmt"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Check reports the first broken promise in the whole state: the budget is a
// hard cap, money is conserved, each task has one result or one place to wait,
// and no result is older than those that it read.
func (c *Core) Check() error {
	if c.broken != nil {
		return c.broken
	}
	if err := c.ledger.Check(); err != nil {
		return err
	}
	var held units.Credits
	for _, app := range c.applications {
		held += app.held
		if err := app.checkMoney(); err != nil {
			return fmt.Errorf("application %s: %w", app.ID, err)
		}
		if err := app.checkTasks(); err != nil {
			return fmt.Errorf("application %s: %w", app.ID, err)
		}
	}
	if escrow := c.ledger.Balance(market.Escrow); held != escrow {
		return fmt.Errorf("open leases hold %s credits, but escrow has %s", held, escrow)
	}
	return nil
}

func (a *application) checkMoney() error {
	if a.Budget != nil && a.Spent+a.held > *a.Budget {
		return fmt.Errorf("%s spent and %s held are above the budget of %s", a.Spent, a.held, *a.Budget)
	}
	for _, site := range a.siteShares() {
		if len(a.SiteBudgets) > 0 && site.Spent+site.Held > a.SiteBudgets[site.Name] {
			return fmt.Errorf("%s spent and %s held at %s are above the budget of %s there", site.Spent, site.Held, site.Name, a.SiteBudgets[site.Name])
		}
	}
	var paid units.Credits
	for _, share := range a.Sites {
		paid += share.Spent
	}
	if paid != a.Spent {
		return fmt.Errorf("it has spent %s, but its sites were paid %s", a.Spent, paid)
	}
	var held units.Credits
	for _, l := range a.leases {
		held += l.Hold
		if l.Settled() || l.Rate.Cost(l.Elapsed) > l.Hold {
			return fmt.Errorf("open lease %d is settled, or has run past its hold", l.ID)
		}
	}
	if held != a.held {
		return fmt.Errorf("it shows %s held, but its open leases hold %s", a.held, held)
	}
	return nil
}

func (a *application) checkTasks() error {
	if a.stages == nil && (a.Outcome == "" || len(a.leases) > 0) {
		return errors.New("it has not ended, but its tasks are not in memory")
	}
	for _, s := range a.stages {
		if err := s.checkTasks(); err != nil {
			return fmt.Errorf("stage %q: %w", s.Name, err)
		}
	}
	return nil
}

func (s *stage) checkTasks() error {
	placed := s.waiting.Union(s.each.blocked)
	if placed.Len() != s.waiting.Len()+s.each.blocked.Len() {
		return errors.New("a task both waits and is blocked")
	}
	premature := s.premature()
	if early := premature.Without(s.unfinished).Without(s.Cancelled); early.Len() > 0 {
		return fmt.Errorf("task %d has a result, but a task that it reads has none", early.Nth(0))
	}
	for _, l := range s.leases() {
		if !l.stopping() && s.blockedBy() != nil {
			return fmt.Errorf("lease %d is open, but the stage cannot start", l.ID)
		}
		for _, assignment := range l.Assignments {
			switch outdated := s.Outdated(assignment.Task, l.ID); {
			case outdated && !l.stopping():
				return fmt.Errorf("lease %d goes on with task %d, which is outdated there", l.ID, assignment.Task)
			case !outdated && premature.Has(assignment.Task):
				return fmt.Errorf("lease %d could give task %d a result, but a task that it reads has none", l.ID, assignment.Task)
			}
			if assignment.Speculative {
				continue
			}
			if placed.Has(assignment.Task) {
				return fmt.Errorf("task %d is in lease %d and somewhere else", assignment.Task, l.ID)
			}
			placed.Add(assignment.Task)
		}
	}
	if placed.Len() != s.unfinished.Len() || placed.Intersect(s.unfinished).Len() != placed.Len() {
		return fmt.Errorf("the %d tasks that wait or run are not the %d that have no result", placed.Len(), s.unfinished.Len())
	}
	if s.Done+s.Failed+s.unfinished.Len() != s.Total {
		return fmt.Errorf("%d done, %d failed and %d unfinished are not its %d tasks", s.Done, s.Failed, s.unfinished.Len(), s.Total)
	}
	return nil
}
