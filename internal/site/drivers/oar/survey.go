package oar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
)

// Survey gives a cluster for each value of the property "cluster" or, where the
// site has none, for the nodes with GPUs and those without. No user can list OAR's queues.
func Survey(ctx context.Context) (found []batch.Finding, _ error) {
	resources, err := resourcesOf(ctx, sites.Cluster{})
	if err != nil {
		return nil, err
	}
	groups := map[string][]resource{}
	clusters := map[string]sites.Cluster{}
	withGPUs := slices.ContainsFunc(resources, resource.hasGPU)
	for _, r := range resources {
		cluster := sites.Cluster{Name: "main"}
		switch {
		case nameForm.MatchString(string(r.Cluster)):
			cluster = sites.Cluster{Name: string(r.Cluster), Properties: fmt.Sprintf("cluster = '%s'", r.Cluster)}
		case r.hasGPU():
			cluster = sites.Cluster{Name: "gpu", Properties: "gpu > 0"}
		case withGPUs:
			cluster.Properties = "gpu IS NULL OR gpu = 0"
		}
		clusters[cluster.Name], groups[cluster.Name] = cluster, append(groups[cluster.Name], r)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		capacity, err := batch.Offer(clusters[name], nodesOf(groups[name], nil, time.Now()))
		found = append(found, batch.Find(clusters[name], capacity, err))
	}
	return found, nil
}
