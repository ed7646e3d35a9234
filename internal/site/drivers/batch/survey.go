package batch

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Finding is a cluster that a manager has, as `init` proposes it.
type Finding struct {
	Cluster sites.Cluster
	// Kind is its first kind of node, and Others the rest, each of which is sold as a cluster of its own.
	Kind
	Others      []Kind
	MaxWalltime time.Duration
	// WholeNodes and Weights say how it is billed. Weights is nil if its kinds differ in that.
	WholeNodes bool
	Weights    *market.Weights
	// Doubt says why it is not proposed for use. It is empty for one that is.
	Doubt string
}

// Kind is a number of like nodes.
type Kind struct {
	Nodes   int
	Size    units.Resources
	GPUType market.GPUType
}

// Find describes a cluster that has just been offered, or could not be. Others are its further kinds of node.
func Find(cluster sites.Cluster, capacity agent.Capacity, err error, others ...agent.Capacity) Finding {
	cluster.Name = NameAfter(cluster.Name)
	finding := Finding{Cluster: cluster, Kind: kindOf(capacity), MaxWalltime: capacity.MaxWalltime, WholeNodes: capacity.WholeNodes, Weights: capacity.Weights}
	for _, other := range others {
		finding.Others = append(finding.Others, kindOf(other))
		if !reflect.DeepEqual(other.Weights, capacity.Weights) {
			finding.Weights = nil
		}
	}
	if err != nil {
		finding.Doubt = err.Error()
	}
	return finding
}

func kindOf(c agent.Capacity) Kind { return Kind{len(c.Nodes), c.NodeSize, c.GPUType} }

// HasGPUs reports whether any of its nodes has one.
func (f Finding) HasGPUs() bool {
	return f.Size.GPUs > 0 || slices.ContainsFunc(f.Others, func(k Kind) bool { return k.Size.GPUs > 0 })
}

var unsafeInName = lazy.Regexp(`[^A-Za-z0-9._-]+`)

// NameAfter makes the name of a site or a cluster of any text.
func NameAfter(text string) string {
	return cmp.Or(fmt.Sprintf("%.50s", strings.TrimLeft(unsafeInName().ReplaceAllString(text, "-"), "._-")), "main")
}
