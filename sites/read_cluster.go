package sites

import (
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func (f file) readCluster(n *yamlfile.Node, m Manager, taken names) (Cluster, error) {
	cluster, required := Cluster{Speed: 1, Price: units.Credit, DefaultPrice: m != Builtin}, []string{"name"}
	if m == Builtin {
		cluster.Nodes, required = 1, append(required, "cores_per_node")
	}
	readQueue := m.ifBatch(func(queue *yamlfile.Node) error {
		if cluster.Queue != "" {
			return queue.Errorf(`"queue" and "partition" are two names for one key; keep one`)
		}
		return yamlfile.Into(&cluster.Queue, checked(checkQueue))(queue)
	})
	err := n.Decode(yamlfile.Keys{
		Readers: map[string]yamlfile.Reader{
			"name":           yamlfile.Into(&cluster.Name, taken.parse),
			"nodes":          yamlfile.Into(&cluster.Nodes, yamlfile.Between(1, maxNodes)),
			"cores_per_node": yamlfile.Into(&cluster.CoresPerNode, yamlfile.Between(1, maxCoresPerNode)),
			"memory":         yamlfile.Into(&cluster.Memory, parseSize),
			"mem_bandwidth":  yamlfile.Into(&cluster.MemBandwidth, units.ParseBandwidth),
			"disk":           yamlfile.Into(&cluster.Disk, parseSize),
			"gpus_per_node":  yamlfile.Into(&cluster.GPUsPerNode, yamlfile.Between(1, maxGPUsPerNode)),
			"gpu_type":       yamlfile.Into(&cluster.GPUType, market.ParseGPUType),
			"gpu_price":      yamlfile.Into(&cluster.GPUPrice, parsePrice),
			"whole_nodes":    yamlfile.Into(&cluster.WholeNodes, yamlfile.TrueOrFalse),
			"labels":         yamlfile.Each(&cluster.Labels, ParseLabel),
			"topology":       func(n *yamlfile.Node) error { return n.Wrap(m.checkMayStateTopology()) },
			"speed":          yamlfile.Into(&cluster.Speed, parseSpeed),
			"price":          func(n *yamlfile.Node) error { cluster.DefaultPrice = false; return cluster.readPrice(n) },
			"queue":          readQueue,
			"partition":      readQueue,
			"properties":     m.ifBatch(yamlfile.Into(&cluster.Properties, parseProperties)),
			"submit_args":    m.ifBatch(options(&cluster.SubmitArgs, checkSubmitArgs)),
		},
		Required: required,
	})
	if err == nil && m == Builtin && cluster.GPUsPerNode == 0 {
		const noGPU = "the cluster has no GPU; add gpus_per_node, or remove it"
		if cluster.GPUPrice > 0 {
			err = n.Find("gpu_price").Errorf(noGPU)
		} else if cluster.GPUType != "" {
			err = n.Find("gpu_type").Errorf(noGPU)
		}
	}
	if err == nil {
		err = f.readNetwork(n, &cluster)
	}
	return cluster, err
}
