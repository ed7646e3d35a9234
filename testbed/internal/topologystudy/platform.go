package topologystudy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/spec/topologyfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/internal/traffic"
	"github.com/gridbroker/gridbroker/units"
)

// A job's flows grow with the square of its nodes, and its messages with the square of its cores.
const maxNodes, maxCoresPerNode = 128, 64

// cluster gives its lists of cores and speeds to its nodes in turn.
type cluster struct {
	name   string
	count  int
	cores  []int
	speeds []float64
}

// network keeps its entry in the file, since a topology can only be read for the nodes of a cluster.
type network struct {
	name      string
	selectors []oar.Selector
	entry     *yamlfile.Node
}

// platform is a cluster on a network.
type platform struct {
	cluster
	network
	nodes  []oar.Node
	spec   topology.Spec
	routed *traffic.Network
}

func readCluster(n *yamlfile.Node) (c cluster, err error) {
	c.speeds = []float64{1}
	err = n.Decode(yamlfile.Keys{Required: []string{"name", "nodes", "cores"}, Readers: map[string]yamlfile.Reader{
		"name":  yamlfile.Into(&c.name, study.ParseName),
		"nodes": yamlfile.Into(&c.count, yamlfile.Between(1, maxNodes)),
		"cores": inTurn(&c.cores, yamlfile.Between(1, maxCoresPerNode)),
		"speed": inTurn(&c.speeds, parseSpeed),
	}})
	if err == nil && max(len(c.cores), len(c.speeds)) > c.count {
		err = n.Errorf("its cores or speeds are for more than its %d nodes; shorten the list", c.count)
	}
	return c, err
}

// inTurn reads one value or more, which may repeat.
func inTurn[T any](target *[]T, parse func(string) (T, error)) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		*target = make([]T, len(n.Items()))
		if len(*target) == 0 {
			return n.Errorf("the list is empty; give it an item")
		}
		for i, item := range n.Items() {
			if err := yamlfile.Into(&(*target)[i], parse)(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func parseSpeed(text string) (float64, error) {
	speed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(speed >= 0.1 && speed <= 10) {
		return 0, fmt.Errorf("%q is not a speed; give one from 0.1 to 10, such as 1.5", text)
	}
	return speed, nil
}

func readNetwork(n *yamlfile.Node) (network, error) {
	read := network{entry: n}
	err := n.Decode(yamlfile.Keys{Required: []string{"name", "topology", "selectors"}, Readers: map[string]yamlfile.Reader{
		"name":      yamlfile.Into(&read.name, study.ParseName),
		"selectors": study.Words(&read.selectors, oar.ParseSelector),
		"topology":  func(*yamlfile.Node) error { return nil },
	}})
	return read, err
}

func newPlatform(c cluster, n network, dir string) (*platform, error) {
	names := make([]string, c.count)
	for i := range names {
		names[i] = fmt.Sprintf("node-%d", i+1)
	}
	read, err := topologyfile.Read(n.entry.Find("topology"), dir, names)
	if err != nil {
		return nil, err
	}
	graph, err := read.Spec.Build(read.Nodes)
	if err != nil {
		return nil, err
	}
	p := &platform{cluster: c, network: n, spec: read.Spec}
	for i, name := range read.Nodes {
		p.nodes = append(p.nodes, oar.Node{Name: name, Size: units.Resources{Cores: c.cores[i%len(c.cores)]}, Speed: c.speeds[i%len(c.speeds)]})
	}
	for i, selector := range n.selectors {
		if _, err := oar.New(oar.Options{Nodes: p.nodes, Topology: &p.spec, Selector: selector}); err != nil {
			return nil, n.entry.Find("selectors").Items()[i].Wrap(err)
		}
	}
	p.routed = traffic.NewNetwork(graph, p.nodes)
	return p, nil
}

func (p *platform) title() string { return p.network.name + ", " + p.cluster.name }

// size gives the number of cores, and the number of cores of speed 1 that would do as much work.
func (p *platform) size() (cores int, power float64) {
	for _, node := range p.nodes {
		cores, power = cores+node.Size.Cores, power+float64(node.Size.Cores)*node.Speed
	}
	return cores, power
}
