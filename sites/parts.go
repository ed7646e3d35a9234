package sites

import (
	"slices"
	"strings"
)

// Cluster finds the cluster that an offer or a lease names. Where a cluster's nodes are unlike, its driver sells each kind
// under a name such as "main.a100": the cluster's, a dot, and a word with no dot. All kinds have the cluster's settings.
func (s Site) Cluster(name string) (Cluster, bool) {
	for _, name := range []string{name, name[:max(strings.LastIndexByte(name, '.'), 0)]} {
		if at := slices.IndexFunc(s.Clusters, func(c Cluster) bool { return c.Name == name }); at >= 0 {
			return s.Clusters[at], true
		}
	}
	return Cluster{}, false
}
