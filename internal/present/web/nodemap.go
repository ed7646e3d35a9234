package web

import (
	"fmt"
	"math"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// tile is one node of a small cluster.
type tile struct {
	Name             string
	Cores, Bandwidth meter
}

func tilesOf(board api.Board) (tiles []tile) {
	size := board.NodeSize
	for _, node := range board.Nodes {
		t := tile{Name: node.Name, Cores: meter{Label: fmt.Sprintf("%d of %d cores", node.Cores, size.Cores)}}
		t.Cores = t.Cores.with("local", share(node.LocalCores, size.Cores)).with("busy", share(node.Cores-node.LocalCores, size.Cores))
		if class := "warm"; size.Bandwidth > 0 {
			if node.Bandwidth > size.Bandwidth {
				class = "bad"
			}
			t.Bandwidth = meter{Label: fmt.Sprintf("%s of %s", node.Bandwidth, size.Bandwidth)}.with(class, share(node.Bandwidth, size.Bandwidth))
		}
		tiles = append(tiles, t)
	}
	return tiles
}

// nodeMap shows a large cluster, a square for each node, shaded by its use of one resource.
type nodeMap struct {
	Name, Class string
	Rows        int
	// Shades has a path for each level, from idle to full.
	Shades [5]string
	// Blocks lead to the Gantt chart of their nodes.
	Blocks []block
}

type block struct {
	X, Y        int
	Title, Link string
	Shown       bool
}

func mapsOf(board api.Board, w window) []nodeMap {
	const columns = 4 * nodesPerGantt
	nodes := board.Nodes[:min(len(board.Nodes), maxMappedNodes)]
	draw := func(name, class string, use func(api.NodeUse) percent) nodeMap {
		m := nodeMap{Name: name, Class: class, Rows: (len(nodes) + columns - 1) / columns}
		var shades [len(m.Shades)]strings.Builder
		for i, node := range nodes {
			fmt.Fprintf(&shades[int(math.Ceil(float64(use(node))/25))], "M%d %dh.8v.8h-.8z", i%columns, i/columns)
			if i%nodesPerGantt == 0 {
				title := node.Name + " to " + nodes[min(i+nodesPerGantt, len(nodes))-1].Name
				m.Blocks = append(m.Blocks, block{i % columns, i / columns, title, window{w.span, w.shift, i, w.of}.Link(), i == w.firstNode})
			}
		}
		for level := range shades {
			m.Shades[level] = shades[level].String()
		}
		return m
	}
	maps := []nodeMap{draw("Cores", "busy", func(node api.NodeUse) percent { return share(node.Cores, board.NodeSize.Cores) })}
	if whole := board.NodeSize.Bandwidth; whole > 0 {
		maps = append(maps, draw("Memory bandwidth", "warm", func(node api.NodeUse) percent { return share(node.Bandwidth, whole) }))
	}
	return maps
}
