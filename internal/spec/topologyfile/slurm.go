package topologyfile

import (
	"fmt"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

const maxSlurmSize = 4 * units.MiB

// IsSlurm reports whether the network is that of a topology.conf, which names its own nodes.
func IsSlurm(n *yamlfile.Node) bool { return n.Has("slurm") }

func readSlurm(n *yamlfile.Node, folder string, nodes int) (Network, error) {
	var path string
	var rate units.Bandwidth
	err := n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"slurm": yamlfile.Into(&path, yamlfile.AsTyped),
		"rate":  yamlfile.Into(&rate, units.ParseBandwidth),
	}})
	if err != nil {
		return Network{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	network, err := loadSlurm(path)
	if err == nil && nodes > 0 && nodes != len(network.Nodes) {
		err = fmt.Errorf(`%s has %d nodes and the cluster has %d; make "nodes" agree`, path, len(network.Nodes), nodes)
	}
	network.Spec.Rate = rate
	return network, n.Find("slurm").Wrap(err)
}

func loadSlurm(path string) (Network, error) {
	text, err := textfile.Read(path, maxSlurmSize)
	if err != nil {
		return Network{}, err
	}
	spec, nodes, err := topology.ParseSlurm(text)
	if err == nil {
		_, err = spec.Build(nodes)
	}
	if err != nil {
		return Network{}, textfile.PathError(path, err)
	}
	return Network{spec, nodes}, nil
}
