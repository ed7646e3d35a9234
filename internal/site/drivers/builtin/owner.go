package builtin

import (
	"context"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// nice leaves a lease a tenth of a core that the owner wants too. At 19 it would get a seventieth, and miss its heartbeats.
	nice = 10
	// busyShare is how much of a core the owner must use for it to count as taken.
	busyShare = 0.6
	// The owner's use is expected to last as long again as it has, within these bounds.
	shortestUse, longestUse = time.Minute, time.Hour
	// moment is a time that no plan minds.
	moment = time.Second
)

// owner is whoever else uses the host. The site sells what they leave.
type owner struct {
	site sites.Site
	host units.Resources
	// gridCores is what all the sites on the host sell.
	gridCores int
	measure   func(context.Context) process.Others
	// since is when the owner's present use began. It is zero while there is none.
	since time.Time
}

// ShareHost makes the site give way to the host's other programs, and sell only what they leave.
// gridCores counts the cores that it and the other sites on the host sell. Call it before any other method.
func (d *Driver) ShareHost(gridCores int) {
	d.nice = spool.Nice{Processes: nice}
	// A grid that sells more than the host has stands for other machines, and this one's load says nothing of those.
	if gridCores > len(d.cpus) {
		return
	}
	d.nice.Session = nice
	meter := new(process.Meter)
	for _, cpu := range d.cpus {
		meter.CPUs = append(meter.CPUs, cpu.ID)
	}
	d.owner = &owner{site: d.described, host: units.Resources{Cores: len(d.cpus), Memory: d.memory}, gridCores: gridCores, measure: meter.Measure}
}

// subtract marks the owner's use in the clusters, and gives what is left of all their nodes. That is nil if the owner takes nothing.
func (o *owner) subtract(now time.Time, use process.Others, capacities []agent.Capacity) *units.Resources {
	var all, left units.Resources
	for _, c := range capacities {
		all = all.Plus(c.NodeSize.Times(len(c.Nodes)))
	}
	// The sites of a grid share what is left by their sizes.
	taken, onSale := 0, o.site.CoresOnSale()
	if share := max(o.host.Cores-int(use.Cores+1-busyShare), 0) * onSale / o.gridCores; share < onSale {
		taken = all.Cores - share
	}
	if o.since.IsZero() {
		o.since = now
	}
	lasts, used := min(max(now.Sub(o.since), shortestUse), longestUse).Truncate(time.Minute), false
	// From the last node down, so that whole nodes stay free.
	for i := range slices.Backward(capacities) {
		c := &capacities[i]
		c.Nodes = slices.Clone(c.Nodes)
		for n := range slices.Backward(c.Nodes) {
			busy := units.Resources{Cores: min(taken, c.NodeSize.Cores), Memory: max(min(c.NodeSize.Memory, o.host.Memory)-(o.host.Memory-use.Memory), 0)}
			taken -= busy.Cores
			var uses []market.Use
			// However busy the owner is, the first core is for sale in a moment, so that work goes on.
			if i == 0 && n == 0 && busy.Cores == c.NodeSize.Cores {
				busy.Cores--
				uses = append(uses, market.Use{Resources: units.Resources{Cores: 1}, For: moment})
			}
			if busy != (units.Resources{}) {
				uses = append(uses, market.Use{Resources: busy, For: lasts})
			}
			// An auction sells only cores that are free, and would wait for ever for an owner who never stops.
			if o.site.Clusters[i].Tariff.Auction == 0 {
				c.Nodes[n].Busy = uses
			}
			left, used = left.Plus(c.NodeSize.Minus(busy)), used || len(uses) > 0
		}
	}
	if !used {
		o.since = time.Time{}
		return nil
	}
	return &left
}
