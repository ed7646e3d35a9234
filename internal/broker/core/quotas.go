package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// defaultApplications is five times what a large workflow queues.
const defaultApplications = 10_000

// SetQuota changes the quotas that a change names. The others go on following the defaults.
func (c *Core) SetQuota(name market.Account, change api.QuotaChange) error {
	switch _, err := c.Account(name); {
	case name == Owner:
		return refuse(api.CodeInvalid, "the account %s has no quotas; `gridbroker account add` makes one that has", Owner)
	case err != nil:
		return err
	case change == api.QuotaChange{}:
		return refuse(api.CodeInvalid, "give a quota on storage, on applications, or both")
	case change.Storage != nil && *change.Storage < 0, change.Applications != nil && *change.Applications < 0:
		return refuse(api.CodeInvalid, "a quota cannot be negative")
	}
	before := c.quotas[name]
	change = api.QuotaChange{Storage: cmp.Or(change.Storage, before.Storage), Applications: cmp.Or(change.Applications, before.Applications)}
	if c.unsaved.quotas == nil {
		c.unsaved.quotas = map[market.Account]api.QuotaChange{}
	}
	c.quotas[name], c.unsaved.quotas[name] = change, change
	return nil
}

// Holdings is what the core knows of an account's use of its quota. The shell measures the files.
type Holdings struct {
	// Quota is nil if there is none.
	Quota *api.Quota
	// Applications counts them all, and Unended those that have not ended.
	Applications, Unended int
	// Uncleaned are those that may have outputs, and Open those that may have added tasks.
	Uncleaned, Open []ApplicationID
	// Definitions lists the files that they name among the definitions, once each.
	Definitions []string
}

// Holdings gives those of an account. The default quota on storage depends on the disk, so the caller gives it.
func (c *Core) Holdings(name market.Account, defaultStorage units.Bytes) Holdings {
	h := Holdings{Unended: c.unended(name)}
	if name != Owner {
		h.Quota = &api.Quota{Storage: *cmp.Or(c.quotas[name].Storage, &defaultStorage), Applications: c.applicationQuota(name)}
	}
	for _, app := range c.applications {
		if app.Account != name {
			continue
		}
		h.Applications++
		h.Definitions = append(append(h.Definitions, app.Definitions()...), app.ReusedLists...)
		if !app.Cleaned {
			h.Uncleaned = append(h.Uncleaned, app.ID)
		}
		if app.Open {
			h.Open = append(h.Open, app.ID)
		}
	}
	slices.Sort(h.Definitions)
	h.Definitions = slices.Compact(h.Definitions)
	return h
}

func (c *Core) applicationQuota(name market.Account) int {
	return *cmp.Or(c.quotas[name].Applications, new(defaultApplications))
}

// ended reports whether an application has stopped, and takes no more tasks.
func (a *application) ended() bool { return a.Outcome != "" && !a.accepting() }

func (c *Core) unended(name market.Account) (count int) {
	for _, app := range c.active {
		if app.Account == name && !app.ended() {
			count++
		}
	}
	return count
}

// CheckApplicationQuota refuses one more application to an account that has as many as it may.
func (c *Core) CheckApplicationQuota(name market.Account) error {
	quota := c.applicationQuota(name)
	if name == Owner || len(c.active) < quota {
		return nil
	}
	if count := c.unended(name); count >= quota {
		return refuse(api.CodeOverQuota, "the account %s is at its quota of applications that have not ended: it has %d, and may have %d. "+
			"Wait for one to end, or end one with `gridbroker cancel ID`; an admin raises the quota with `gridbroker account quota %[1]s --applications N`", name, count, quota)
	}
	return nil
}

// SetStorageFull says why an account may store no more, or with no reason that it may again. Meanwhile its
// applications wait: the tasks that run go on to their end and all their outputs are kept, but no others start.
// A repeat also catches what a plan that was under way has bought since.
func (c *Core) SetStorageFull(name market.Account, reason string) {
	if reason == "" && c.storageFull[name] == "" {
		return
	}
	c.storageFull[name] = reason
	for _, app := range c.active {
		if app.Account != name || !app.buying() {
			continue
		}
		app.plan.reason = reason
		if reason == "" {
			app.plan.stale = true
			continue
		}
		app.plan.expectedEnd, app.plan.verdicts = time.Time{}, nil
		c.withdrawBids(app)
		for _, l := range app.leases {
			if !l.stopping() && !l.draining() && !app.Interactive {
				c.drain(l)
			}
		}
	}
}

// WaitingForStorage lists the applications that an account's storage quota holds up.
func (c *Core) WaitingForStorage(name market.Account) (ids []string) {
	for _, app := range c.active {
		if app.Account == name && c.storageFull[name] != "" && app.buying() {
			ids = append(ids, app.ID.String())
		}
	}
	return ids
}

// ActiveAccounts lists the accounts that have an application in progress.
func (c *Core) ActiveAccounts() (names []market.Account) {
	for _, app := range c.active {
		names = append(names, app.Account)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
