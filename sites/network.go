package sites

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gridbroker/gridbroker/internal/spec/topologyfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// NodeNames names the nodes of a built-in cluster: NAME-1, NAME-2 and so on, unless it has Hosts.
func (c Cluster) NodeNames() []string {
	if len(c.Hosts) > 0 {
		return slices.Clone(c.Hosts)
	}
	names := make([]string, max(c.Nodes, 0))
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d", c.Name, i+1)
	}
	return names
}

func (m Manager) checkMayStateTopology() error {
	if m == Builtin {
		return nil
	}
	return fmt.Errorf("the agent learns the nodes and their switches from %s itself, so this key is only for the builtin manager; remove it", m)
}

// checkNetwork assumes that c.Nodes has been checked, because it makes a name for each node.
func (c Cluster) checkNetwork(manager Manager) error {
	if c.Topology == nil && len(c.Hosts) == 0 {
		return nil
	}
	err := cmp.Or(manager.checkMayStateTopology(), c.checkHosts())
	if err == nil && c.Topology != nil {
		_, err = c.Topology.Build(c.NodeNames())
	}
	if err != nil {
		return fmt.Errorf("topology: %w", err)
	}
	return nil
}

func (c Cluster) checkHosts() error {
	if len(c.Hosts) > 0 && len(c.Hosts) != c.Nodes {
		return errors.New("there must be as many hosts as nodes")
	}
	taken := names{}
	for _, host := range c.Hosts {
		if err := taken.claim(host); err != nil {
			return err
		}
	}
	return nil
}

// readNetwork reads the topology of the cluster n, whose other keys are in c.
func (f file) readNetwork(n *yamlfile.Node, c *Cluster) error {
	value, nodes := n.Find("topology"), c.NodeNames()
	if value == n {
		return nil
	}
	fromSlurm := topologyfile.IsSlurm(value)
	if fromSlurm && n.Find("nodes") == n {
		nodes = nil
	}
	network, err := topologyfile.Read(value, filepath.Dir(f.path), nodes)
	if err != nil {
		return err
	}
	c.Topology = &network.Spec
	if fromSlurm {
		c.Hosts, c.Nodes = network.Nodes, len(network.Nodes)
	}
	return value.Wrap(cmp.Or(checkRange("the number of nodes", c.Nodes, 1, maxNodes), c.checkHosts()))
}
