package agentcore

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// taskLimits gives what the worker must hold a lease's tasks to. It is nil where that is the work of a batch manager.
func (a *Agent) taskLimits(terms wire.Terms) *record.Limits {
	if a.site.Manager != sites.Builtin {
		return nil
	}
	return limitsOn(a.catalogue.capacities[terms.Cluster].NodeSize, terms)
}

func limitsOn(node units.Resources, terms wire.Terms) *record.Limits {
	asked := terms.Program.Resources
	limits := &record.Limits{Cores: asked.Cores, Memory: asked.Memory, Disk: asked.Disk, Shared: terms.Account != api.AdminAccount}
	// The price of a core includes its share of the memory. The machine's owner need not say what a task takes.
	if limits.Shared && asked.Memory == 0 && node.Cores > 0 {
		share := node.Memory / units.Bytes(node.Cores) * units.Bytes(asked.Cores)
		limits.Memory = (share + units.MiB - 1) / units.MiB * units.MiB
	}
	return limits
}
