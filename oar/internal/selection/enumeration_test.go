package selection

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// request is a choice to be made, with the plain definitions of the rules that try centres.
type request struct {
	Cluster
	parts int
	rooms []Room
}

// nearest lists the node of every part on offer, in order, and keeps the first.
func (r request) nearest(order func(a, b int) int) (nodes []int) {
	for node, room := range r.rooms {
		nodes = append(nodes, slices.Repeat([]int{node}, room.Parts)...)
	}
	slices.SortStableFunc(nodes, order)
	return nodes[:r.parts]
}

func (r request) summedHops(nodes []int) (sum int) {
	for i, a := range nodes {
		for _, b := range nodes[:i] {
			sum += r.Graph.Hops(a, b)
		}
	}
	return sum
}

// enumerate is SDM or MDM. Around a centre, ties go to the faster node, then the lower-numbered.
// Among centres they go to the most speed, then to the first of: nodes that hold the whole
// job, switches, any node.
func (r request) enumerate(name Name) []Pick {
	var whole []int
	for node, room := range r.rooms {
		if room.Parts >= r.parts {
			whole = append(whole, node)
		}
	}
	vertices, n := byNumber(r.Graph.Vertices()), r.Graph.Nodes()
	var best []int
	var leastCost int
	var mostSpeed float64
	for _, centre := range slices.Concat(whole, vertices[n:], vertices[:n]) {
		nodes := r.nearest(func(a, b int) int {
			return cmp.Or(r.Graph.Hops(centre, a)-r.Graph.Hops(centre, b), cmp.Compare(r.Speeds[b], r.Speeds[a]))
		})
		cost, speed := r.summedHops(nodes), 0.0
		if name == MDM {
			cost = r.Graph.Hops(centre, nodes[r.parts-1])
		}
		for _, node := range nodes {
			speed += r.Speeds[node]
		}
		if best == nil || cost < leastCost || cost == leastCost && speed > mostSpeed {
			best, leastCost, mostSpeed = nodes, cost, speed
		}
	}
	return asPicks(best)
}

func (r request) enumerateShells() []Pick {
	width, _ := r.Graph.Torus()
	var best []int
	var least int
	for centre, room := range r.rooms {
		shell := func(node int) int {
			corner := centre/width*width + node%width
			return max(r.Graph.Hops(centre, corner), r.Graph.Hops(corner, node))
		}
		nodes := r.nearest(func(a, b int) int {
			return cmp.Or(shell(a)-shell(b), r.Graph.Hops(centre, a)-r.Graph.Hops(centre, b))
		})
		sum := 0
		for _, node := range nodes {
			sum += shell(node)
		}
		if room.Parts > 0 && (best == nil || sum < least) {
			best, least = nodes, sum
		}
	}
	return asPicks(best)
}

func asPicks(nodes []int) (picks []Pick) {
	for _, node := range slices.Sorted(slices.Values(nodes)) {
		if len(picks) == 0 || picks[len(picks)-1].Node != node {
			picks = append(picks, Pick{Node: node})
		}
		picks[len(picks)-1].Parts++
	}
	return picks
}

func asNodes(picks []Pick) (nodes []int) {
	for _, pick := range picks {
		nodes = append(nodes, slices.Repeat([]int{pick.Node}, pick.Parts)...)
	}
	return nodes
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func build(t rapid.TB, spec topology.Spec, nodes int) *topology.Graph {
	graph, err := spec.Build(numbered("n", nodes))
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func mustNew(t rapid.TB, name Name, cluster Cluster) Rule {
	rule, err := New(name, cluster)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

func drawCluster(t *rapid.T, kind topology.Kind) Cluster {
	upTo := func(most int, label string) int { return rapid.IntRange(1, most).Draw(t, label) }
	spec, nodes := topology.Spec{Kind: kind}, upTo(16, "nodes")
	switch kind {
	case topology.FatTree:
		spec.NodesPerLeaf, spec.Roots = upTo(6, "nodes per leaf"), upTo(3, "roots")
	case topology.Torus:
		spec.Width, spec.Height = upTo(10, "width"), upTo(9, "height")
		nodes = spec.Width * spec.Height
	case topology.Edges:
		spec.Switches = numbered("s", upTo(7, "switches")-1)
		names := slices.Concat(spec.Switches, numbered("n", nodes))
		// Each vertex is linked to earlier ones, often only to switches, which makes trees and twins.
		parents := rapid.SampledFrom([]int{max(1, len(spec.Switches)), len(names)}).Draw(t, "parents")
		for i := 1; i < len(names); i++ {
			for range upTo(2, "links") {
				spec.Links = append(spec.Links, topology.Link{From: names[i], To: names[upTo(min(i, parents), "parent")-1]})
			}
		}
	}
	// These speeds add up without rounding.
	speeds := []float64{1, 2, 0.5, 1.25}[:upTo(4, "speeds")]
	return Cluster{Graph: build(t, spec, nodes), Speeds: rapid.SliceOfN(rapid.SampledFrom(speeds), nodes, nodes).Draw(t, "speed")}
}

// drawRequests gives several for one rule, whose buffers must carry nothing over.
func drawRequests(t *rapid.T, cluster Cluster) (requests []request) {
	for range 4 {
		r, total := request{Cluster: cluster}, 0
		most := rapid.IntRange(1, 5).Draw(t, "most room")
		for _, parts := range rapid.SliceOfN(rapid.IntRange(0, most), len(cluster.Speeds), len(cluster.Speeds)).Draw(t, "rooms") {
			r.rooms, total = append(r.rooms, Room{parts, parts}), total+parts
		}
		if total > 0 {
			r.parts = rapid.IntRange(1, min(total, 50)).Draw(t, "parts")
			requests = append(requests, r)
		}
	}
	return requests
}

func TestSDMAndMDMEqualTheirEnumeration(t *testing.T) {
	for _, kind := range []topology.Kind{topology.Star, topology.FatTree, topology.Torus, topology.Edges} {
		t.Run(string(kind), rapid.MakeCheck(func(t *rapid.T) {
			cluster := drawCluster(t, kind)
			requests := drawRequests(t, cluster)
			for _, name := range []Name{SDM, MDM} {
				rule := mustNew(t, name, cluster)
				for _, r := range requests {
					if got, want := rule.Choose(r.parts, r.rooms, 0), r.enumerate(name); !slices.Equal(got, want) {
						t.Fatalf("%s puts %d parts on %v, want %v", name, r.parts, got, want)
					}
				}
			}
		}))
	}
}

func TestMC1x1EqualsItsEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := drawCluster(t, topology.Torus)
		rule := mustNew(t, MC1x1, cluster)
		for _, r := range drawRequests(t, cluster) {
			if got, want := rule.Choose(r.parts, r.rooms, 0), r.enumerateShells(); !slices.Equal(got, want) {
				t.Fatalf("%d parts go on %v, want %v", r.parts, got, want)
			}
		}
	})
}

func TestMC1x1IncLeavesNoMoveThatGains(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := drawCluster(t, topology.Torus)
		plain, improved := mustNew(t, MC1x1, cluster), mustNew(t, MC1x1Inc, cluster)
		for _, r := range drawRequests(t, cluster) {
			r.parts = min(r.parts, 12)
			nodes := asNodes(improved.Choose(r.parts, r.rooms, 0))
			sum := r.summedHops(nodes)
			if before := r.summedHops(asNodes(plain.Choose(r.parts, r.rooms, 0))); sum > before {
				t.Fatalf("the summed distance rose from %d to %d", before, sum)
			}
			spare := slices.Clone(r.rooms)
			for _, node := range nodes {
				spare[node].Parts--
			}
			for _, to := range withRoom(nil, spare) {
				for i := range nodes {
					moved := slices.Clone(nodes)
					moved[i] = to
					if r.summedHops(moved) < sum {
						t.Fatalf("%v is closer together than %v", moved, nodes)
					}
				}
			}
		}
	})
}
