package batch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestUnlikeNodesAreSoldApart(t *testing.T) {
	node := func(cores int, mebibytes units.Bytes, gpus int, model market.GPUType) Node {
		return Node{Size: units.Resources{Cores: cores, Memory: mebibytes * units.MiB, GPUs: gpus}, GPUType: model}
	}
	plain, fat, wide, v100 := node(8, 32000, 0, ""), node(8, 262144, 0, ""), node(16, 32000, 0, ""), node(8, 32000, 2, "Tesla V100")
	down := plain
	down.Down = true
	for name, c := range map[string]struct {
		cluster sites.Cluster
		nodes   []Node
		want    string
	}{
		"nearly alike":    {sites.Cluster{}, []Node{plain, node(8, 31800, 0, "")}, "c:2"},
		"cores, memory":   {sites.Cluster{}, []Node{wide, fat, plain, plain}, "c:2 c.8c-256g:1 c.16c:1"},
		"alike when cut":  {sites.Cluster{CoresPerNode: 8, Memory: 16 * units.GiB}, []Node{wide, fat, plain}, "c:3"},
		"GPUs":            {sites.Cluster{}, []Node{v100, v100, plain, node(8, 32000, 4, "")}, "c:1 c.tesla-v100:2:kept c.gpu:1:kept"},
		"numbers of GPUs": {sites.Cluster{}, []Node{v100, v100, node(8, 32000, 4, "Tesla V100")}, "c:2 c.tesla-v100-x4:1"},
		"names last":      {sites.Cluster{}, []Node{down, v100}, "c.tesla-v100:1:kept"},
		"one type":        {sites.Cluster{GPUType: "tesla v100"}, []Node{plain, v100, node(8, 32000, 2, "t4")}, "c:1"},
		"a stated type":   {sites.Cluster{GPUType: "t4"}, []Node{plain, plain, node(8, 32000, 2, "")}, "c:1"},
		"a cap on nodes":  {sites.Cluster{Nodes: 3}, []Node{plain, plain, plain, wide, wide}, "c:2 c.16c:1"},
		"a cap of one":    {sites.Cluster{Nodes: 1}, []Node{plain, plain, wide}, "c:1"},
	} {
		c.cluster.Name = "c"
		capacities, err := DescribeAll(sites.Site{Clusters: []sites.Cluster{c.cluster}}, func(sites.Cluster) ([]Node, error) { return c.nodes, nil },
			func(p Part) (agent.Capacity, error) { return Offer(p.Cluster, p.Nodes) })
		var got []string
		for _, capacity := range capacities {
			got = append(got, fmt.Sprint(capacity.Cluster, ":", len(capacity.Nodes), map[bool]string{true: ":kept"}[capacity.KeptForGPUs]))
		}
		if strings.Join(got, " ") != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPartKeepsClearOfOtherClustersNames(t *testing.T) {
	site := sites.Site{Clusters: []sites.Cluster{{Name: "c", Speed: 2}, {Name: "c.gpu"}}}
	parts, err := Split(site, site.Clusters[0], []Node{{Size: units.Resources{Cores: 1}}, {Size: units.Resources{Cores: 1, GPUs: 1}}})
	if err != nil || parts[1].Cluster.Name != "c.gpu-2" {
		t.Fatalf("got %+v, %v", parts, err)
	}
	if cluster, _ := site.Cluster("c.gpu-2"); cluster.Speed != 2 {
		t.Errorf("it has the settings of %+v", cluster)
	}
}
