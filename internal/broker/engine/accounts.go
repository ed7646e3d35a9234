package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// OpenAccount makes an account with no credits.
func (e *Engine) OpenAccount(ctx context.Context, name market.Account) (api.Account, error) {
	return e.changeAccount(ctx, name, func(c *core.Core) error { return c.OpenAccount(name) })
}

// Grant issues credits to an account.
func (e *Engine) Grant(ctx context.Context, name market.Account, amount units.Credits) (api.Account, error) {
	return e.changeAccount(ctx, name, func(c *core.Core) error { return c.Grant(name, amount) })
}

// SetAllowance replaces the allowance of an account.
func (e *Engine) SetAllowance(ctx context.Context, name market.Account, allowance api.Allowance) (api.Account, error) {
	return e.changeAccount(ctx, name, func(c *core.Core) error { return c.SetAllowance(now(), name, allowance) })
}

func (e *Engine) changeAccount(ctx context.Context, name market.Account, change func(*core.Core) error) (api.Account, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) (api.Account, error) {
		if err := change(c); err != nil {
			return api.Account{}, err
		}
		return c.Account(name)
	})
}

// Account gives an account with its balance.
func (e *Engine) Account(ctx context.Context, name market.Account) (api.Account, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) (api.Account, error) { return c.Account(name) })
}

// Accounts lists all accounts.
func (e *Engine) Accounts(ctx context.Context) ([]api.Account, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) ([]api.Account, error) { return c.Accounts(), nil })
}

// Statement gives a page of an account's ledger entries.
func (e *Engine) Statement(ctx context.Context, q store.StatementQuery) (page api.StatementPage, err error) {
	if err := q.Days.Check(); err != nil {
		return page, err
	}
	if page.Account, err = e.Account(ctx, q.Account); err != nil {
		return page, err
	}
	page.Entries, page.Next, err = e.Store.Statement(ctx, q, time.Local)
	return page, err
}
