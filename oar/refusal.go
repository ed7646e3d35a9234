package oar

import (
	"errors"
	"fmt"
	"sort"

	"github.com/gridbroker/gridbroker/units"
)

// ErrNeverFits marks a job that is too large for the empty cluster. The message
// names the largest shape that would fit.
var ErrNeverFits = errors.New("the job can never run on this cluster")

// fitsEver reports whether a request fits the empty cluster with all its nodes.
func (c *cluster) fitsEver(r *request) bool {
	if c.byCount(r) {
		return r.Cores <= c.cores
	}
	return c.fits(r, c.sizes)
}

func (c *cluster) refusal(r request) error {
	largest := c.widest(r)
	if largest.width() == 0 {
		tried := map[units.Resources]bool{}
		for _, size := range c.sizes {
			if !tried[size] {
				tried[size] = true
				if smaller := c.widest(r.cutTo(size)); smaller.width() > largest.width() {
					largest = smaller
				}
			}
		}
	}
	if largest.width() == 0 {
		return fmt.Errorf("%w: it asks for %s, and there are no such nodes", ErrNeverFits, r.describe())
	}
	return fmt.Errorf("%w: it asks for %s; the most that fits is %s", ErrNeverFits, r.describe(), largest.Shape.describe())
}

// widest keeps as many of a request's parts as fit, which may be none.
func (c *cluster) widest(r request) request {
	step := max(r.Switches, 1)
	withParts := func(parts int) *request {
		fewer := r
		fewer.Nodes, fewer.Cores = min(r.Nodes, parts), min(r.Cores, parts)
		return &fewer
	}
	steps := sort.Search(min(r.partsInGroup(), c.cores), func(i int) bool { return !c.fitsEver(withParts((i + 1) * step)) })
	return *withParts(steps * step)
}

// cutTo shrinks each part of a request to what a node holds. A core that it
// gives up takes its share of the bandwidth with it.
func (r request) cutTo(size units.Resources) request {
	part := r.part()
	size.Bandwidth = size.Bandwidth.Allows(r.threshold)
	if perCore := part.Bandwidth / units.Bandwidth(part.Cores); perCore > 0 {
		size.Cores = int(max(1, min(size.Bandwidth/perCore, units.Bandwidth(min(size.Cores, part.Cores)))))
		size.Bandwidth = min(size.Bandwidth, perCore*units.Bandwidth(size.Cores))
	}
	if r.Cores > 0 {
		r.PerCore = part.Min(size)
	} else {
		r.PerNode = part.Min(size)
	}
	return r
}
