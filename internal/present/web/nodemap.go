package web

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

const (
	// A cluster of up to maxTiledNodes gets a named tile for each node, and a larger one a cell.
	maxTiledNodes = 48
	// Beyond maxNumberedNodes, cells have no numbers, which would make the page slow.
	maxNumberedNodes = 1024
	// cellsPerLine leaves room for four digits in a cell on a phone. A cell is 2 units wide and 1 high.
	cellsPerLine = 8
)

// coresInUse says how busy a node is, or was when its site was last heard.
func coresInUse(board api.Board, node api.NodeUse) string {
	text := fmt.Sprintf("%d of %d cores", node.Cores, board.NodeSize.Cores)
	if node.SuspendedCores > 0 {
		text += fmt.Sprintf(", %d more taking turns", node.SuspendedCores)
	}
	if board.Away {
		return "was " + text
	}
	return text
}

// tile is one node of a small cluster.
type tile struct {
	Name             string
	Cores, Bandwidth meter
}

func tilesOf(board api.Board) (tiles []tile) {
	size := board.NodeSize
	for _, node := range board.Nodes {
		t := tile{Name: node.Name, Cores: meter{Label: coresInUse(board, node)}}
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

// block is the nodes of a large cluster that one Gantt chart shows, and leads to that chart.
type block struct {
	Title, Link string
	Shown       bool
	Lines       int
	Maps        []nodeMap
	Numbers     []nodeNumber
}

// nodeMap has a cell for each node, shaded by its use of one resource.
type nodeMap struct {
	Label, Class string
	// Shades has a path for each level, from idle to full.
	Shades [5]string
}

type nodeNumber struct {
	X, Y int
	Text string
}

// numberInName finds the number that ends a host's name, before any domain.
var numberInName = regexp.MustCompile(`^[^.]*?(\d{1,4})(\.|$)`)

func blocksOf(board api.Board, w window) (blocks []block) {
	size := board.NodeSize
	for nodes := range slices.Chunk(board.Nodes, nodesPerGantt) {
		first, busy := len(blocks)*nodesPerGantt, 0
		b := block{Title: nodes[0].Name, Link: w.fromNode(first).Link(), Shown: first == w.FirstNode, Lines: (len(nodes) + cellsPerLine - 1) / cellsPerLine}
		if len(nodes) > 1 {
			b.Title += " to " + nodes[len(nodes)-1].Name
		}
		for i, node := range nodes {
			busy += node.Cores
			if len(board.Nodes) > maxNumberedNodes {
				continue
			}
			if found := numberInName.FindStringSubmatch(node.Name); found != nil {
				b.Numbers = append(b.Numbers, nodeNumber{i % cellsPerLine * 2, i / cellsPerLine, found[1]})
			}
		}
		label := fmt.Sprintf("%d of %d cores", busy, len(nodes)*size.Cores)
		b.Maps = []nodeMap{shade(label, "busy", nodes, func(node api.NodeUse) percent { return share(node.Cores, size.Cores) })}
		if size.Bandwidth > 0 {
			b.Maps = append(b.Maps, shade("memory bandwidth", "warm", nodes, func(node api.NodeUse) percent { return share(node.Bandwidth, size.Bandwidth) }))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func shade(label, class string, nodes []api.NodeUse, use func(api.NodeUse) percent) nodeMap {
	m := nodeMap{Label: label, Class: class}
	var shades [len(m.Shades)]strings.Builder
	for i, node := range nodes {
		fmt.Fprintf(&shades[int(math.Ceil(float64(use(node))/25))], "M%d %dh1.9v.9h-1.9z", i%cellsPerLine*2, i/cellsPerLine)
	}
	for level := range shades {
		m.Shades[level] = shades[level].String()
	}
	return m
}
