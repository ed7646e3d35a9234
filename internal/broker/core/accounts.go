package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// unownedSite starts the name of the account of a site that names no owner.
const unownedSite = "@site:"

// OpenAccount makes an account with no credits.
func (c *Core) OpenAccount(name market.Account) error {
	if err := sites.CheckName(string(name)); err != nil {
		return refuse(api.CodeInvalid, "account %.64q: %v", name, err)
	}
	for _, other := range append(c.ledger.Accounts(), Owner) {
		// Accounts name folders, and some file systems ignore case.
		if strings.EqualFold(string(name), string(other)) {
			return refuse(api.CodeConflict, "there is already an account %q", other)
		}
	}
	c.ledger.Open(name)
	c.unsaved.accounts = append(c.unsaved.accounts, name)
	return nil
}

// Grant issues credits to an account.
func (c *Core) Grant(name market.Account, amount units.Credits) error {
	if _, err := c.Account(name); err != nil {
		return err
	}
	if room := units.MaxCredits - c.ledger.Balance(name); amount <= 0 || amount > room {
		return refuse(api.CodeInvalid, "a grant must be above 0, and at most %s credits", room)
	}
	if err := c.ledger.Issue(name, amount); err != nil {
		return refuse(api.CodeInvalid, "%v", err)
	}
	c.noteCredits(name)
	return nil
}

// noteCredits asks for new plans for the applications of an account whose balance has grown.
func (c *Core) noteCredits(name market.Account) {
	for _, app := range c.applications {
		if app.Account != name {
			continue
		}
		app.plan.stale = true
		if app.NeedsGrant && app.Outcome == api.OutOfBudget {
			app.Reason = "its account ran out of credits, and has had a grant since"
			c.saveApplication(app)
		}
	}
}

// listed reports whether an account is somebody's, rather than the ledger's own.
func listed(name market.Account) bool { return name != market.Mint && name != market.Escrow }

// Account gives the money of an account.
func (c *Core) Account(name market.Account) (api.Account, error) {
	if !listed(name) || !c.ledger.Has(name) {
		return api.Account{}, NoAccount(name)
	}
	return api.Account{Name: string(name), Balance: c.ledger.Balance(name), Held: c.ledger.Held(name), Allowance: c.allowances[name]}, nil
}

// NoAccount is the answer for an account that does not exist.
func NoAccount(name market.Account) error {
	return refuse(api.CodeNotFound, "there is no account %.64q; an admin makes one with `gridbroker account add`", name)
}

// Accounts lists every account, in order of name.
func (c *Core) Accounts() []api.Account {
	accounts := []api.Account{}
	for _, name := range c.ledger.Accounts() {
		if account, err := c.Account(name); err == nil {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

func (s *site) admits(account market.Account) bool {
	return slices.Contains(s.catalogue.Allow, string(account)) || slices.Contains(s.catalogue.Allow, sites.Everyone)
}

// payee is the account that a site's revenue goes to.
func (s *site) payee() market.Account {
	if s.catalogue.Owner == "" {
		return market.Account(unownedSite + s.id.Name)
	}
	return market.Account(s.catalogue.Owner)
}

// ExplainTransfer says what the amount of a transfer is made of. The lease is nil for new money.
func ExplainTransfer(kind market.TransferKind, l *Lease) string {
	switch {
	case kind == market.TransferRefill:
		return "refilled by the account's allowance"
	case l == nil:
		return "granted"
	case kind == market.TransferHold:
		return "set aside for " + l.explainRate(l.BilledCores)
	case kind == market.TransferCharge:
		return fmt.Sprintf("earned %s for %s", l.Charge, ExplainCharge(l))
	}
	return fmt.Sprintf("left of a hold of %s, which paid %s for %s", l.Hold, l.Charge, ExplainCharge(l))
}

// ExplainCharge says what a settled lease was charged for.
func ExplainCharge(l *Lease) string {
	billed := l.BilledCores
	if l.Record != nil && (!l.heldToOffer() || l.Record.Billed < billed) {
		billed = l.Record.Billed
	}
	charge := units.FormatDuration(l.billedTime()) + " on " + l.explainRate(billed)
	if l.Refund > 0 {
		charge += fmt.Sprintf(", after a refund of %s for a fault", l.Refund)
	}
	if l.Compensation > 0 {
		charge += fmt.Sprintf(", after a penalty of %s for a late start", l.Compensation)
	}
	return charge
}

func (l *Lease) explainRate(billed float64) string {
	unit, plural := "core", "s"
	if l.InBillingUnits {
		unit = "billing unit"
	}
	if billed == 1 {
		plural = ""
	}
	rate := fmt.Sprintf("%s %s%s of %s at %s a %s-hour", units.FormatDecimal(billed, 4), unit, plural, l.Cluster, l.Price, strings.ReplaceAll(unit, " ", "-"))
	// The price of its GPUs is not stored. It is the rest of its rate, if that is more than rounding.
	offered := cmp.Or(l.Record, &ManagerRecord{OfferedRate: l.Rate}).OfferedRate
	if gpus := offered - market.RateOf(l.Price, l.BilledCores); gpus > market.Rate(max(l.Shape.Nodes, 1)) {
		rate += fmt.Sprintf(", plus %s an hour for GPUs", gpus.Cost(time.Hour))
	}
	if l.Class != "" {
		rate += ", class " + string(l.Class)
	}
	return rate
}
