package drivers_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/sites/drivertest"
)

func TestEveryDriver(t *testing.T) {
	// The suites overlap, and the first to end would unset this under the others.
	t.Setenv("AGENT_SECRET", "hidden")
	t.Setenv("SBATCH_WAIT", "1")
	t.Setenv("SQUEUE_PARTITION", "closed")
	managers := map[string]sites.Manager{"builtin": sites.Builtin, "oar": sites.OAR, "slurm": sites.Slurm}
	harness.Together(t, managers, func(t *testing.T, manager sites.Manager) {
		drivertest.Suite{
			Site:  realSite(t, manager, sites.Cluster{}),
			Open:  func(site sites.Site) (agent.Driver, error) { return drivers.Open(site) },
			Nodes: 4, CoresPerNode: 4, OneHost: manager == sites.Builtin,
		}.Run(t)
	})
}
