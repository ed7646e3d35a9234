package planning

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestWorkGoesToTheNodesThatAreKeptForIt(t *testing.T) {
	// The less a cluster should be used, the cheaper it is.
	cluster := func(name market.GPUType, price credits, cores, gpus int) Cluster {
		c := idleSite("", 1, price, 1).Clusters[0]
		c.Cluster, c.NodeSize = string(name), units.Resources{Cores: cores, GPUs: gpus}
		if gpus > 0 {
			c.GPUType, c.KeptForGPUs = name, true
		}
		return c
	}
	plain, whole, sliced := cluster("plain", 3, 8, 0), cluster("A100", 2, 16, 2), cluster("1g.5gb", 1, 8, 7)
	all := []Cluster{plain, whole, sliced}
	for name, c := range map[string]struct {
		clusters []Cluster
		needs    units.Resources
		gpuType  market.GPUType
		want     []string
	}{
		"plain tasks":            {all, units.Resources{Cores: 1}, "", []string{"plain"}},
		"too wide for the plain": {all, units.Resources{Cores: 12}, "", []string{"A100"}},
		"the plain are down":     {all[1:], units.Resources{Cores: 1}, "", nil},
		"any GPU":                {all, units.Resources{Cores: 1, GPUs: 1}, "", []string{"A100"}},
		"a type":                 {all, units.Resources{Cores: 1, GPUs: 1}, "a100", []string{"A100"}},
		"slices by name":         {all, units.Resources{Cores: 1, GPUs: 3}, "1g.5gb", []string{"1g.5gb"}},
		"only slices":            {[]Cluster{plain, sliced}, units.Resources{Cores: 1, GPUs: 1}, "", []string{"1g.5gb"}},
		"slices do not add up":   {all, units.Resources{Cores: 1, GPUs: 3}, "", nil},
	} {
		stage := measuredTasks(100, time.Minute, 0.1)
		stage.Stage.Resources, stage.Stage.GPUType = c.needs, c.gpuType
		var used []string
		for _, part := range proposalOf(t, application(stage, Site{Name: "s", Clusters: c.clusters})).Parts {
			for _, purchase := range part.Purchases {
				used = append(used, purchase.Offer.Cluster)
			}
		}
		if used = slices.Compact(used); !slices.Equal(used, c.want) {
			t.Errorf("%s: leases are bought on %q, want %q", name, used, c.want)
		}
	}
}
