package batch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Finding is a cluster that a manager has, as `init` proposes it.
type Finding struct {
	Cluster sites.Cluster
	Nodes   int
	// Size is that of its smallest node.
	Size        units.Resources
	MaxWalltime time.Duration
	// Doubt says why it is not proposed for use. It is empty for one that is.
	Doubt string
}

// Find describes a cluster that has just been offered, or could not be.
func Find(cluster sites.Cluster, capacity agent.Capacity, err error) Finding {
	cluster.Name = NameAfter(cluster.Name)
	finding := Finding{Cluster: cluster, Nodes: len(capacity.Nodes), Size: capacity.NodeSize, MaxWalltime: capacity.MaxWalltime}
	if err != nil {
		finding.Doubt = err.Error()
	}
	return finding
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// NameAfter makes the name of a site or a cluster of any text.
func NameAfter(text string) string {
	return cmp.Or(fmt.Sprintf("%.50s", strings.TrimLeft(unsafeInName.ReplaceAllString(text, "-"), "._-")), "main")
}
