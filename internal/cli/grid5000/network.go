package grid5000

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// equipment holds the fields that are used from a file in sites/SITE/network_equipments.
type equipment struct {
	UID string
	// Channels are bundles of ports. A port in a bundle names the channel as its peer.
	Channels  map[string]port
	Linecards []struct {
		// Rate is the default for ports that state no rate.
		Rate  bitRate
		Ports []port
	}
}

type port struct {
	// UID names the peer.
	UID  string
	Rate bitRate
}

// rates adds up the cables to each peer.
func (e equipment) rates() map[string]units.Bandwidth {
	rates := map[string]units.Bandwidth{}
	for _, card := range e.Linecards {
		for _, port := range card.Ports {
			if channel, bundled := e.Channels[port.UID]; !bundled {
				rates[port.UID] += cmp.Or(port.Rate, card.Rate).bandwidth()
			} else if channel.Rate == 0 {
				rates[channel.UID] += cmp.Or(port.Rate, card.Rate).bandwidth()
			}
		}
	}
	for _, channel := range e.Channels {
		rates[channel.UID] += channel.Rate.bandwidth()
	}
	return rates
}

// network holds the rates between the switches of a site, both ways.
type network map[string]map[string]units.Bandwidth

// newNetwork builds the graph of switches. If the two ends of a link state different rates, it takes the lower.
func newNetwork(all []equipment) network {
	net := network{}
	for _, e := range all {
		net[e.UID] = map[string]units.Bandwidth{}
	}
	for _, e := range all {
		for peer, rate := range e.rates() {
			if net[peer] != nil && peer != e.UID && rate > 0 {
				rate = min(rate, cmp.Or(net[peer][e.UID], rate))
				net[e.UID][peer], net[peer][e.UID] = rate, rate
			}
		}
	}
	return net
}

// hopsFrom gives the distance of each switch that start reaches.
func (net network) hopsFrom(start string) map[string]int {
	hops := map[string]int{start: 0}
	for next := []string{start}; len(next) > 0; next = next[1:] {
		for peer := range net[next[0]] {
			if _, seen := hops[peer]; !seen {
				hops[peer], next = hops[next[0]]+1, append(next, peer)
			}
		}
	}
	return hops
}

// between gives the switches on the shortest paths between leaves, which are among them.
func (net network) between(leaves []string) ([]string, error) {
	hops, used := map[string]map[string]int{}, map[string]bool{}
	for i, to := range leaves {
		hops[to] = net.hopsFrom(to)
		for _, from := range leaves[:i+1] {
			shortest, joined := hops[from][to]
			if !joined {
				return nil, fmt.Errorf("no link is described between its switches %s and %s", from, to)
			}
			for via := range hops[from] {
				if hops[from][via]+hops[to][via] == shortest {
					used[via] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(used)), nil
}

// topologyOf joins nodes, under the names that the grid gives them.
func (net network) topologyOf(nodes []node, names []string) (*topology.Spec, error) {
	spec, leaves := topology.Spec{Kind: topology.Edges}, map[string]bool{}
	for i, n := range nodes {
		uplink := n.uplink()
		if uplink.Switch == "" {
			return nil, fmt.Errorf("%s names no switch", n.UID)
		}
		leaves[uplink.Switch] = true
		spec.Links = append(spec.Links, topology.Link{From: names[i], To: uplink.Switch, Rate: uplink.Rate.bandwidth()})
	}
	rate := spec.Links[0].Rate
	if len(leaves) == 1 && !slices.ContainsFunc(spec.Links, func(link topology.Link) bool { return link.Rate != rate }) {
		return &topology.Spec{Kind: topology.Star, Rate: rate}, nil
	}
	var err error
	if spec.Switches, err = net.between(slices.Sorted(maps.Keys(leaves))); err != nil {
		return nil, err
	}
	for i, from := range spec.Switches {
		for _, to := range spec.Switches[i+1:] {
			if rate := net[from][to]; rate > 0 {
				spec.Links = append(spec.Links, topology.Link{From: from, To: to, Rate: rate})
			}
		}
	}
	return &spec, nil
}
