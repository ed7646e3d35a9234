package core

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
)

// This file says who has the better claim to a busy cluster: among accounts by their recent use, and within one by class and size.

const (
	// useHalfLife is how soon an account's use is forgotten.
	useHalfLife = time.Hour
	// useWeight is how much more a core counts for an account that has lately had the whole grid. Beside an
	// account that has had nothing, it so keeps a quarter of the cores.
	useWeight = 2
	// unknownTaskTime stands for tasks of which nothing is known. It is short, so that they soon get to show their time.
	unknownTaskTime = time.Second
)

// party is who has a share: an account on the shared grid, and each run on a grid that a user brought along.
type party struct {
	account market.Account
	run     ApplicationID
}

func (a *application) party() party {
	if a.Grid == SharedGrid {
		return party{account: a.Account}
	}
	return party{a.Account, a.ID}
}

// recentUse has moving averages of the accounts' parts of the shared grid's cores. It is not stored.
type recentUse struct {
	parts map[market.Account]float64
	at    time.Time
	// gaveWay is when a lease of an account last gave way on a cluster.
	gaveWay map[queueID]time.Time
}

// noteUse moves the averages on to now.
func (c *Core) noteUse(now time.Time) {
	const negligible = 1e-9
	kept, cores := math.Exp2(-float64(min(max(now.Sub(c.use.at), 0), c.Silence))/float64(useHalfLife)), 0
	c.use.at = now
	for account, part := range c.use.parts {
		if c.use.parts[account] = part * kept; part < negligible {
			delete(c.use.parts, account)
		}
	}
	for _, s := range c.grids[SharedGrid] {
		for _, offer := range s.catalogue.Offers {
			cores += s.coresOnSale(offer)
		}
	}
	for _, s := range c.grids[SharedGrid] {
		for app, leases := range byApplication(s.leases) {
			part, known := c.use.parts[app.Account]
			for _, l := range leases {
				if l.started() {
					part, known = part+(1-kept)*float64(l.Cores)/float64(max(cores, l.Cores)), true
				}
			}
			if known {
				c.use.parts[app.Account] = part
			}
		}
	}
}

// of gives the recent use of an application's account, from 0 to 1.
func (u recentUse) of(app *application) float64 {
	if app.Grid != SharedGrid {
		return 0
	}
	return min(u.parts[app.Account], 1)
}

// weight is what each core of an application counts for against its party's share.
func (u recentUse) weight(app *application) float64 { return 1 + useWeight*u.of(app) }

// byApplication cuts leases into stretches of one application. They are bought many at a time, so the stretches are few.
func byApplication(leases []*lease) iter.Seq2[*application, []*lease] {
	return func(yield func(*application, []*lease) bool) {
		for start, end := 0, 0; start < len(leases); start = end {
			for end < len(leases) && leases[end].app == leases[start].app {
				end++
			}
			if !yield(leases[start].app, leases[start:end]) {
				return
			}
		}
	}
}

// coresOnSale counts the cores of a cluster that leases could have now.
func (s *site) coresOnSale(offer market.Offer) int {
	cores := len(offer.Nodes)*offer.NodeSize.Cores - s.localCores[offer.Cluster]
	return min(cores, cmp.Or(s.catalogue.MaxCores, cores))
}

// standing orders the applications of one account. The lower goes first.
type standing struct {
	class int
	// size is the binary logarithm of the work that is left, in core-seconds.
	size int
}

func classOrder(class market.Class) int {
	switch class {
	case market.Priority:
		return 0
	case market.BestEffort:
		return 2
	}
	return 1
}

func (a *application) standing() standing {
	var work float64
	for _, s := range a.stages {
		work += float64(s.unfinished.Len()*s.taskCores()) * cmp.Or(s.taskTime(), unknownTaskTime).Seconds()
	}
	return standing{classOrder(a.class()), bits.Len64(uint64(min(work, math.MaxInt64/2)))}
}

func (s standing) compare(other standing) int {
	return cmp.Or(cmp.Compare(s.class, other.class), cmp.Compare(s.size, other.size))
}

// overtakes reports whether an application takes cores from another of its account: it has a higher class, or about a quarter of the work or less.
func (s standing) overtakes(other standing) bool {
	return standing{s.class, s.size + 1}.compare(other) < 0
}

func (s *stage) taskCores() int { return max(planning.Cores(s.spec, s.spec.Spread.Ranks), 1) }

// taskTime is the usual time of a stage's tasks at speed 1, or zero if that is not known.
func (s *stage) taskTime() time.Duration {
	switch {
	case s.ran() > 0:
		return time.Duration(s.Worked / float64(s.ran()) * float64(time.Second))
	case s.Estimate == 0 && s.model != nil && s.unfinished.Len() > 0:
		return s.model.Predict(sweep.Values(s.spec.Sweep, s.unfinished.Nth(0))).Expected
	}
	return s.Estimate
}
