package topologyfile

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

func read(t *testing.T, value string) (Network, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"f.yaml":    "topology: " + value,
		"good.conf": "SwitchName=s Nodes=tux[1-2]\n",
		"bad.conf":  "# a tree\nSwitchName=s Node=tux1\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root, err := yamlfile.Read("f.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return Read(root.Find("topology"), ".", []string{"node-1", "node-2"})
}

func TestEveryFormIsRead(t *testing.T) {
	const fast = 1000 * units.MBps
	for value, want := range map[string]topology.Spec{
		"Star": {Kind: topology.Star},
		"{kind: fat-tree, nodes_per_leaf: 1, roots: 2, uplinks: 4, rate: 1GB/s}": {Kind: topology.FatTree, NodesPerLeaf: 1, Roots: 2, Uplinks: 4, Rate: fast},
		"{kind: torus, width: 1, height: 2}":                                     {Kind: topology.Torus, Width: 1, Height: 2},
		"{links: [[node-1, s], [s, node-2, 1 GB/s]], switches: s}": {
			Kind: topology.Edges, Switches: []string{"s"}, Links: []topology.Link{{From: "node-1", To: "s"}, {From: "s", To: "node-2", Rate: fast}},
		},
		"{slurm: good.conf, rate: 1GB/s}": {
			Kind: topology.Edges, Rate: fast, Switches: []string{"s"}, Links: []topology.Link{{From: "tux1", To: "s"}, {From: "tux2", To: "s"}},
		},
	} {
		if got, err := read(t, value); err != nil || !reflect.DeepEqual(got.Spec, want) || len(got.Nodes) != 2 {
			t.Errorf("%s: got %+v, %v", value, got, err)
		}
	}
}

func TestABadTopologyNamesLineAndCause(t *testing.T) {
	const links = "\n  switches: [s]\n  links:\n  - [node-1, s]\n"
	for value, want := range map[string]string{
		"ring":                               `f.yaml:1: topology: "ring" is not a kind of network`,
		"fat-tree":                           "f.yaml:1: topology: a fat tree needs nodes_per_leaf",
		"[[node-1, node-2]]":                 `f.yaml:1: topology: a list of links goes under "links"`,
		"{width: 2}":                         `f.yaml:1: topology: give "kind"`,
		"{slrum: good.conf}":                 `did you mean "slurm"?`,
		"{kind: torus, width: 3, height: 4}": "f.yaml:1: topology: a torus of 3 x 4 does not fit 2 nodes",
		"\n  kind: star\n  rate: 125":        `f.yaml:3: rate: "125" has no unit`,
		"{links: [node-1, node-2]}":          "f.yaml:1: links: a link is its two ends",
		links:                                "f.yaml:1: topology: the network is disconnected: no path leads from node-1 to node-2",
		links + "  - [nod-2, s]":             `f.yaml:5: links: "nod-2" is not a node of the cluster, and is not listed under "switches"; did you mean "node-2"?`,
		links + "  - [node-2, s, 10]":        `f.yaml:5: links: "10" has no unit`,
		links + "  - [s, s]":                 `f.yaml:5: links: "s" is linked to itself`,
		"{slurm: none.conf}":                 "f.yaml:1: slurm: none.conf: no such file",
		"{slurm: bad.conf}":                  `f.yaml:1: slurm: bad.conf: line 2: unknown key "Node"`,
		"{slurm: good.conf, kind: star}":     `f.yaml:1: unknown key "kind"`,
	} {
		if _, err := read(t, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got the error %v, want one with %q", value, err, want)
		}
	}
}
