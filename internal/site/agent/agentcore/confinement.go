package agentcore

import (
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/sites"
)

// Confinement is what an agent needs to keep accounts from each other, and from the site's own files.
type Confinement struct {
	// Trusted is the account of whoever started the broker and this agent, if one person did. Its tasks run unconfined.
	Trusted string
	// Lack says why the site cannot confine tasks. It is empty if it can.
	Lack string
	// Hidden lists the files and folders that no confined task may see, wherever they lie.
	Hidden []string
}

// Needed reports whether a site admits any account whose tasks must be confined. The broker
// says whose a lease is, so the site's owner is trusted only where no other account is admitted.
func (c Confinement) Needed(site sites.Site) bool {
	trusted := c.Trusted
	if trusted == "" {
		trusted = site.Owner
	}
	return slices.ContainsFunc(site.Allow, func(account string) bool { return account != trusted })
}

// SoleAccount lists the one account that a site serves if it cannot confine. It is empty if the site names none.
func (c Confinement) SoleAccount(site sites.Site) []string {
	for _, account := range slices.Concat([]string{c.Trusted, site.Owner}, site.Allow) {
		if account != "" && account != sites.Everyone && site.Admits(account) {
			return []string{account}
		}
	}
	return nil
}

// confinementOf gives the bounds of an account's leases, or nil if they have none.
func (a *Agent) confinementOf(account string) *record.Confinement {
	c := a.confinement
	if c.Lack != "" || !c.Needed(a.site) || c.Trusted != "" && account == c.Trusted {
		return nil
	}
	return &record.Confinement{Readable: slices.Sorted(maps.Values(a.site.Data)), Writable: a.site.WorkdirsOf(account), Hidden: c.Hidden}
}
