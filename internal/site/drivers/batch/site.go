package batch

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/sites"
)

// Cluster finds the cluster of a job, and puts the site's SubmitArgs before its own.
func Cluster(site sites.Site, name string) (sites.Cluster, error) {
	cluster, known := site.Cluster(name)
	if !known {
		return cluster, fmt.Errorf("site %s has no cluster %q", site.Name, name)
	}
	cluster.SubmitArgs = slices.Concat(site.SubmitArgs, cluster.SubmitArgs)
	return cluster, nil
}
