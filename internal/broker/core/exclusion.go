package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// exclusion says why a stage will not run at a site. It is empty if the stage may run there.
func (s *stage) exclusion(at *site) string {
	if len(s.spec.Sites) > 0 && !slices.Contains(s.spec.Sites, at.id.Name) {
		return "it is not among the sites that the application names"
	}
	if s.spec.Interactive && at.catalogue.NoShells {
		return noShells
	}
	for _, set := range s.data {
		if !slices.Contains(at.catalogue.Data, set) {
			return fmt.Sprintf("it lists no data set %s; its file can add one, as in data: {%[1]s: /path}", set)
		}
	}
	return cmp.Or(s.excluded[at.id.Name], s.lackAt(at), s.whyOtherFolder(at))
}

// exclusions gives, by site, the reasons why a stage will not run there.
func (c *Core) exclusions(s *stage) (bars map[string]string) {
	for _, at := range c.grids[s.app.Grid] {
		if reason := s.exclusion(at); reason != "" {
			if bars == nil {
				bars = map[string]string{}
			}
			bars[at.id.Name] = reason
		}
	}
	return bars
}

// someOfferFits reports whether a group could run on one of the offers that are wanted.
func (c *Core) someOfferFits(g *group, wanted func(*site, market.Offer) bool) bool {
	s, spec := g.stage, g.spec()
	return slices.ContainsFunc(c.grids[s.app.Grid], func(at *site) bool {
		return at.whyBarred(s.app) == "" && s.exclusion(at) == "" && slices.ContainsFunc(at.catalogue.Offers, func(offer market.Offer) bool {
			refused := g.refusals[planning.ClusterName(at.id.Name, offer.Cluster)] != ""
			return !refused && wanted(at, offer) && offer.Sells(s.app.class()) && planning.WhyNotFor(spec, offer, slices.Values(at.catalogue.Offers), at.catalogue.MaxCores) == ""
		})
	})
}

// excludeSite keeps a stage off the site of a lease that could not be set up: another would fail in the
// same way, and be paid for.
func (c *Core) excludeSite(l *lease, end wire.End) {
	const longestOutput = 2000
	s, name := l.boughtFor().stage, l.site.id.Name
	if s.excluded[name] != "" || l.app.Outcome != "" {
		return
	}
	if s.excluded == nil {
		s.excluded = map[string]string{}
	}
	s.excluded[name], l.app.plan.stale = describeEnd(wire.End{Cause: end.Cause}), true
	for _, other := range l.stage.leases() {
		if other.site == l.site && other.boughtFor().stage == s && other.Attempts+other.running() == 0 {
			c.stop(other)
		}
	}
	where := "at " + name
	if s.Name != "" {
		where += ", in stage " + s.Name
	}
	l.app.note(fmt.Sprintf("%s, %s: %.*s", where, s.excluded[name], longestOutput, end.Detail))
}

// failIfNoSiteLeft ends an application once a group of a stage has neither a site nor a lease left.
func (c *Core) failIfNoSiteLeft(now time.Time, s *stage) {
	lacks, open := c.lacks(s)
	at := slices.IndexFunc(s.groups, func(g *group) bool {
		return len(s.excluded)+len(g.refusals)+len(lacks) > 0 && !g.ended() && len(g.leases()) == 0 && !c.someOfferFits(g, func(*site, market.Offer) bool { return true })
	})
	if at < 0 || open || s.app.Outcome != "" {
		return
	}
	reason := "stopped, as no site is left on which its tasks could be set up"
	if len(lacks) > 0 {
		reason += ": " + strings.Join(lacks, "; ")
		c.doubtLacks(s)
	}
	if g := s.groups[at]; g.refused() {
		g.dropRefusalNotes()
		reason = "stopped, as no cluster is left that takes its jobs: " + strings.Join(g.describeRefusals(), "; ")
	}
	c.end(now, s.app, api.Failed, reason)
}

// note adds a message for the user, unless the application already has it.
func (a *Application) note(text string) {
	const most = 20
	if len(a.Notes) < most && !slices.Contains(a.Notes, text) {
		a.Notes = append(slices.Clip(a.Notes), text)
	}
}
