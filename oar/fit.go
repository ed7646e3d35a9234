package oar

import (
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// search bounds where a request may be placed.
type search struct {
	// from and latest bound its start. Both are allowed.
	from, latest moment
	// keep, if set, is the only shares that will do.
	keep shares
}

// fit places a request as early as the search allows. If nothing is found, the
// placement starts never.
func (g *gantt) fit(r *request, within search) placement {
	width, all := r.width(), g.slices
	for first := g.sliceAt(within.from); first < len(all) && all[first].start <= within.latest; first++ {
		if all[first].cores < width {
			continue
		}
		start := max(all[first].start, within.from)
		p := placement{request: r, start: start, end: start.plus(r.Walltime)}
		next := first + 1
		for next < len(all) && all[next].start < p.end && all[next].cores >= width {
			next++
		}
		if next < len(all) && all[next].start < p.end {
			// Any start up to the slice that is too full would run into it too.
			first = next
			continue
		}
		if g.countsOnly() {
			return p
		}
		if within.keep != nil {
			if g.admits(r, within.keep, first, next) {
				p.shares = within.keep
			}
		} else if free, tooFull := g.freeDuring(r, first, next); free != nil {
			p.shares = g.cluster.choose(r, free)
		} else {
			first = tooFull
		}
		if p.shares != nil {
			return p
		}
	}
	return placement{request: r, start: never, end: never}
}

// fitJob places the shape of a job that ends first.
func (g *gantt) fitJob(e *entry, within search) placement {
	best := g.fit(&e.requests[0], within)
	for i := 1; i < len(e.requests); i++ {
		if p := g.fit(&e.requests[i], within); p.end < best.end || p.end == best.end && p.start < best.start {
			best = p
		}
	}
	return best
}

func (g *gantt) fitEarliest(e *entry) placement {
	return g.fitJob(e, search{from: g.now(), latest: never})
}

// fitNow places a job at the present, if it fits for all its walltime and no
// other shape of it would end sooner by waiting.
func (g *gantt) fitNow(e *entry) (placement, bool) {
	if e.narrowest > g.coresFreeNow() {
		return placement{}, false
	}
	p := g.fitJob(e, search{from: g.now(), latest: g.now()})
	if p.start == g.now() && len(e.requests) > 1 {
		p = g.fitEarliest(e)
	}
	return p, p.start == g.now()
}

// freeDuring gives what each node has free for a request all through a range of
// slices, until the next call. It works backwards, and if too few cores are left
// it gives nil and the slice that it came to: no start up to that one can fit.
func (g *gantt) freeDuring(r *request, from, to int) (free []units.Resources, tooFull int) {
	free = g.cluster.room
	copy(free, g.cluster.present)
	for i := to - 1; i >= from; i-- {
		if i > from && g.slices[i].roomier {
			continue
		}
		if g.cluster.narrow(free, g.byNode[i], r) < r.width() {
			return nil, i
		}
	}
	return free, 0
}

// admits reports whether a request can have the shares in a range of slices.
func (g *gantt) admits(r *request, all shares, from, to int) bool {
	return !slices.ContainsFunc(g.byNode[from:to], func(u *usage) bool { return !g.cluster.admits(u, r, all...) })
}
