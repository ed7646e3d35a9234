package web

import (
	"fmt"
	"math"
	"net/url"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

const (
	nodesPerGantt = 32
	// maxMappedNodes bounds the node map. A cluster of up to maxTiledNodes gets a named tile for each node instead.
	maxMappedNodes, maxTiledNodes        = 20_000, 96
	shortestSpan, usualSpan, longestSpan = time.Minute, 32 * time.Minute, 32 * 24 * time.Hour
)

// window is the part of a Gantt chart that is shown. It moves with the clock.
type window struct {
	// shift is the offset from the default position, in which the present is a third of the way from the left.
	span, shift time.Duration
	firstNode   int
	// of is the id of the application whose grid is shown, if the user came from that application's page.
	of string
}

func (w window) Link() string {
	return fmt.Sprintf("?span=%d&shift=%d&from=%d&of=%s", int(w.span.Seconds()), int(w.shift.Seconds()), w.firstNode, url.QueryEscape(w.of))
}

// control is a link that moves the window, with its keyboard shortcut.
type control struct{ Label, Key, Link string }

func (w window) controls(nodes int) []control {
	controls := []control{
		{"Earlier", "ArrowLeft", window{w.span, w.shift - w.span/3, w.firstNode, w.of}.Link()},
		{"Now", "n", window{w.span, 0, w.firstNode, w.of}.Link()},
		{"Later", "ArrowRight", window{w.span, w.shift + w.span/3, w.firstNode, w.of}.Link()},
		{"Zoom in", "+", window{max(w.span/2, shortestSpan), w.shift, w.firstNode, w.of}.Link()},
		{"Zoom out", "-", window{min(w.span*2, longestSpan), w.shift, w.firstNode, w.of}.Link()},
	}
	if w.firstNode > 0 {
		controls = append(controls, control{"Previous nodes", "k", window{w.span, w.shift, max(w.firstNode-nodesPerGantt, 0), w.of}.Link()})
	}
	if w.firstNode+nodesPerGantt < nodes {
		controls = append(controls, control{"Next nodes", "j", window{w.span, w.shift, w.firstNode + nodesPerGantt, w.of}.Link()})
	}
	return controls
}

type clusterPage struct {
	Site, Cluster string
	api.Board
	Tiles    []tile
	Maps     []nodeMap
	Controls []control
	Gantt    gantt
}

func showCluster(v *pageRequest) error {
	const year = 366 * 24 * 3600
	grid, err := v.grid()
	if err != nil {
		return err
	}
	w := window{usualSpan, time.Duration(v.number("shift", -year, year)) * time.Second, v.number("from", 0, math.MaxInt32), v.URL.Query().Get("of")}
	if v.URL.Query().Has("span") {
		w.span = time.Duration(v.number("span", int(shortestSpan.Seconds()), int(longestSpan.Seconds()))) * time.Second
	}
	now, page := time.Now(), clusterPage{Site: v.PathValue("site"), Cluster: v.PathValue("cluster")}
	from := now.Add(w.shift - w.span/3)
	page.Board, err = v.broker.Board(v.Context(), client.BoardQuery{
		Grid: grid, Site: page.Site, Cluster: page.Cluster, From: from, To: from.Add(w.span), FirstNode: w.firstNode, Nodes: nodesPerGantt,
	})
	if err != nil {
		return err
	}
	nodes := page.Nodes
	page.Controls = w.controls(len(nodes))
	page.Gantt = drawGantt(page.Board, nodes[min(w.firstNode, len(nodes)):min(w.firstNode+nodesPerGantt, len(nodes))], from, w.span, now)
	if len(nodes) <= maxTiledNodes {
		page.Tiles = tilesOf(page.Board)
	} else {
		page.Maps = mapsOf(page.Board, w)
	}
	return v.show("cluster", "grid", page.Site+"/"+page.Cluster, page)
}
