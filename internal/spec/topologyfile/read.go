package topologyfile

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// maxCount only keeps products from overflowing; Spec.Build has the real limits.
const maxCount = 1 << 20

// Network is a Spec with the names of the nodes that it builds for.
type Network struct {
	Spec  topology.Spec
	Nodes []string
}

// Read reads the network of some nodes, from a file that lies in folder. Slurm's
// topology.conf names the nodes anew, and says how many there are if nodes is empty.
func Read(n *yamlfile.Node, folder string, nodes []string) (Network, error) {
	if IsSlurm(n) {
		return readSlurm(n, folder, len(nodes))
	}
	spec, err := readSpec(n, nodes)
	if err != nil {
		return Network{}, err
	}
	_, err = spec.Build(nodes)
	if bad, ok := errors.AsType[*topology.LinkError](err); ok {
		return Network{}, n.Find("links").Items()[bad.Index].Wrap(bad.Err)
	}
	return Network{spec, nodes}, n.Wrap(err)
}

func readSpec(n *yamlfile.Node, nodes []string) (spec topology.Spec, err error) {
	readKind := yamlfile.Into(&spec.Kind, yamlfile.InLowerCase)
	switch {
	case n.IsList():
		return spec, n.Errorf(`a list of links goes under "links", like {switches: [sw], links: [[a-1, sw], [a-2, sw]]}`)
	case !n.IsMap():
		err = readKind(n)
		return spec, err
	case n.Has("links"):
		spec.Kind = topology.Edges
	case !n.Has("kind"):
		err = n.Errorf(`give "kind" (star, fat-tree or torus), or "links", or "slurm"`)
	}
	count := yamlfile.Between(1, maxCount)
	err = cmp.Or(n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"kind":           readKind,
		"rate":           yamlfile.Into(&spec.Rate, units.ParseBandwidth),
		"nodes_per_leaf": yamlfile.Into(&spec.NodesPerLeaf, count),
		"roots":          yamlfile.Into(&spec.Roots, count),
		"uplinks":        yamlfile.Into(&spec.Uplinks, count),
		"width":          yamlfile.Into(&spec.Width, count),
		"height":         yamlfile.Into(&spec.Height, count),
		"switches":       func(list *yamlfile.Node) (err error) { spec.Switches, err = list.Texts(); return err },
		"links":          func(*yamlfile.Node) error { return nil }, // once the switches are known
		"slurm":          nil,                                       // only to be suggested
	}}), err)
	if err == nil && n.Has("links") {
		spec.Links, err = readLinks(n.Find("links"), slices.Concat(nodes, spec.Switches))
	}
	return spec, err
}

func readLinks(list *yamlfile.Node, names []string) (links []topology.Link, err error) {
	known := make(map[string]bool, len(names))
	for _, name := range names {
		known[name] = true
	}
	for _, item := range list.Items() {
		link, err := readLink(item)
		if err != nil {
			return nil, err
		}
		for _, end := range []string{link.From, link.To} {
			if !known[end] {
				return nil, item.Errorf(`%.64q is not a node of the cluster, and is not listed under "switches"; %s`, end, spelling.Suggest(end, names, "%q"))
			}
		}
		links = append(links, link)
	}
	return links, nil
}

func readLink(n *yamlfile.Node) (link topology.Link, err error) {
	parts, err := n.Texts()
	if err != nil || len(parts) < 2 || len(parts) > 3 {
		return link, n.Errorf("a link is its two ends and perhaps a rate; write a list like [[a-1, sw1], [sw1, sw2, 1GB/s]]")
	}
	link.From, link.To = parts[0], parts[1]
	if len(parts) == 3 {
		link.Rate, err = units.ParseBandwidth(parts[2])
	}
	return link, n.Wrap(err)
}
