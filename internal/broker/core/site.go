package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// usualSilence is the default for Options.Silence.
	usualSilence = 30 * time.Second
	// A cluster whose leases fail is avoided for a time that doubles between these.
	minBackoff, maxBackoff = 250 * time.Millisecond, 5 * time.Minute
)

// site is what the core knows of a site. Only its leases are stored.
type site struct {
	id           SiteID
	silenceLimit time.Duration
	// leases has the open leases, in order of ID.
	leases []*lease
	// writtenOff has the written-off leases that may still report results. The list is not stored.
	writtenOff []*lease
	// purchases counts the leases bought, so that a plan can tell that capacity has gone since.
	purchases int
	// hadReservation says that one of its leases has been a reservation.
	hadReservation bool
	// lines has, in order, the applications that wait for room in a cluster's queue.
	lines map[lineID][]place

	latest wire.Stamp
	home   string
	heard  time.Time
	// aloneAt is the last time at which no other site of the grid could be reached.
	aloneAt time.Time
	// missing says that the site has leases but has not reported, although the broker has listened for long enough.
	missing   bool
	problem   string
	catalogue wire.Catalogue
	offered   time.Time
	// localCores has the cores that its own users take of each cluster, by the catalogue.
	localCores map[string]int
	// allocation is nil if it has none.
	allocation *units.Credits
	backoffs   map[string]backoff
	findings   map[wire.Need]*finding
	// requestedAt is when it was asked for new offers, until they come.
	requestedAt time.Time
	// queues forecasts the waits that the offers do not show. startups forecasts the paid time before a lease's first task.
	queues, startups delays
	auctions         map[string]auction
	// samples has the latest sample of each cluster, and sampled is when the loads were last read.
	samples map[string]api.Sample
	sampled time.Time
}

// backoff is a run of leases on one cluster that failed before doing anything.
type backoff struct {
	length time.Duration
	until  time.Time
	reason string
}

func (c *Core) site(id SiteID) *site {
	s, known := c.sites[id]
	if !known {
		s = &site{id: id, silenceLimit: c.Silence, lines: map[lineID][]place{}, backoffs: map[string]backoff{}, findings: map[wire.Need]*finding{}, auctions: map[string]auction{}, samples: map[string]api.Sample{}, queues: delays{}, startups: delays{}}
		c.sites[id] = s
		c.grids[id.Grid] = append(c.grids[id.Grid], s)
		slices.SortFunc(c.grids[id.Grid], func(a, b *site) int { return strings.Compare(a.id.Name, b.id.Name) })
	}
	return s
}

func (s *site) away(now time.Time) bool { return now.Sub(s.heard) > s.silenceLimit }

// known reports whether anything can be said of a site's health.
func (s *site) known() bool { return !s.heard.IsZero() || s.missing }

func (s *site) offer(cluster string) (market.Offer, bool) {
	at := slices.IndexFunc(s.catalogue.Offers, func(offer market.Offer) bool { return offer.Cluster == cluster })
	if at < 0 {
		return market.Offer{}, false
	}
	return s.catalogue.Offers[at], true
}

// sellsFreely reports whether a cluster has no users of its own now.
func (s *site) sellsFreely(cluster string) bool {
	offer, _ := s.offer(cluster)
	return !offer.Contested()
}

// whyNotAdmitted says why the site sells nothing to an account, or nothing if it does.
func (s *site) whyNotAdmitted(account market.Account) string {
	switch {
	case s.admits(account):
		return ""
	case s.catalogue.CannotConfine != "":
		return wire.ServesOneAccount(s.catalogue.CannotConfine)
	}
	return fmt.Sprintf("the account %s is not on the site's allow list", account)
}

// whyBarred says why an application may not use the site at all, or nothing if it may.
func (s *site) whyBarred(app *application) string {
	if reason := s.whyNotAdmitted(app.Account); reason != "" {
		return reason
	}
	if _, capped := app.SiteBudgets[s.id.Name]; len(app.SiteBudgets) > 0 && !capped {
		return "the budget has no cap for this site"
	}
	return ""
}

// whyUnavailable says why an offer cannot be bought now, or nothing if it can.
func (s *site) whyUnavailable(now time.Time, offer market.Offer) string {
	switch t := s.backoffs[offer.Cluster]; {
	case s.away(now):
		return "the site's agent is away"
	case s.problem != "":
		return s.problem
	case now.Sub(s.offered) > offer.Lifetime:
		return "its offer has expired"
	case now.Before(t.until):
		return "its leases fail: " + t.reason
	}
	return ""
}

// avoid keeps new leases off a cluster for a while, longer each time in a row.
func (s *site) avoid(now time.Time, cluster, reason string) {
	// A batch manager has many leases in its queue, which one accident may end together.
	if s.catalogue.Manager != string(sites.Builtin) && now.Before(s.backoffs[cluster].until) {
		return
	}
	length := min(max(2*s.backoffs[cluster].length, minBackoff), maxBackoff)
	s.backoffs[cluster] = backoff{length: length, until: now.Add(length), reason: reason}
}

// applyReport takes in what a report says of the site itself. It reports whether the
// site can be bought from again, and whether the report is the latest so far.
func (s *site) applyReport(now time.Time, report wire.Report) (reopened, latest bool) {
	if report.Stamp.Incarnation == s.latest.Incarnation && report.Stamp.Sequence <= s.latest.Sequence {
		return false, false
	}
	reopened = s.away(now) || s.problem != "" && report.Problem == "" || s.offered.IsZero() && report.Catalogue != nil
	s.latest, s.home, s.heard, s.problem = report.Stamp, truncate(report.Home), now, report.Problem
	if report.Catalogue != nil {
		s.catalogue, s.offered, s.allocation = *report.Catalogue, now, report.Catalogue.Allocation
		s.localCores = map[string]int{}
		for _, offer := range s.catalogue.Offers {
			cores := 0
			for _, node := range offer.Nodes {
				cores += node.BusyCores(offer.NodeSize)
			}
			s.localCores[offer.Cluster] = cores
		}
	}
	return reopened, true
}

// checkCatalogue refuses offers that could not be planned or priced with.
func checkCatalogue(catalogue *wire.Catalogue) error {
	if catalogue == nil {
		return nil
	}
	if err := sites.CheckName(catalogue.Owner); err != nil && catalogue.Owner != "" {
		return fmt.Errorf("the owner %.64q: %w", catalogue.Owner, err)
	}
	if a := catalogue.Allocation; a != nil && (*a < 0 || *a > units.MaxCredits) {
		return fmt.Errorf("the allocation %s is out of range", a)
	}
	names := map[string]bool{}
	for _, offer := range catalogue.Offers {
		if err := cmp.Or(sites.CheckName(offer.Cluster), offer.Check()); err != nil {
			return fmt.Errorf("the offer of cluster %.64q: %w", offer.Cluster, err)
		}
		if names[offer.Cluster] {
			return fmt.Errorf("cluster %q is offered twice", offer.Cluster)
		}
		names[offer.Cluster] = true
	}
	return nil
}
