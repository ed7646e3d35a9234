package core

import (
	"fmt"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Check reports the first broken promise in the whole state: the budget is a
// hard cap, money is conserved, and each task has one result or one place to wait.
func (c *Core) Check() error {
	if c.broken != nil {
		return c.broken
	}
	if err := c.ledger.Check(); err != nil {
		return err
	}
	var held units.Credits
	for _, app := range c.applications {
		held += app.held()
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
	if a.Budget != nil && a.Spent+a.held() > *a.Budget {
		return fmt.Errorf("%s spent and %s held are above the budget of %s", a.Spent, a.held(), *a.Budget)
	}
	var paid units.Credits
	for _, share := range a.Sites {
		paid += share.Spent
	}
	if paid != a.Spent {
		return fmt.Errorf("it has spent %s, but its sites were paid %s", a.Spent, paid)
	}
	for _, l := range a.leases {
		if l.Settled || l.Rate.Cost(l.Elapsed) > l.Hold {
			return fmt.Errorf("open lease %d is settled, or has run past its hold", l.ID)
		}
	}
	return nil
}

func (a *application) checkTasks() error {
	w := a.work
	if w == nil {
		if a.Outcome == "" || len(a.leases) > 0 {
			return fmt.Errorf("it has not ended, but its tasks are not in memory")
		}
		return nil
	}
	placed := w.waiting.Clone()
	for _, l := range a.leases {
		for _, handout := range l.Stock {
			if placed.Has(handout.Task) {
				return fmt.Errorf("task %d is in lease %d and somewhere else", handout.Task, l.ID)
			}
			placed.Add(handout.Task)
		}
	}
	if placed.Len() != w.unfinished.Len() || placed.Intersect(w.unfinished).Len() != placed.Len() {
		return fmt.Errorf("the %d tasks that wait or run are not the %d that have no result", placed.Len(), w.unfinished.Len())
	}
	if a.Done+a.Failed+w.unfinished.Len() != a.Total {
		return fmt.Errorf("%d done, %d failed and %d unfinished are not its %d tasks", a.Done, a.Failed, w.unfinished.Len(), a.Total)
	}
	return nil
}
