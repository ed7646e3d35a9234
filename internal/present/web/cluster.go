package web

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

// localJobsGetOld is longer than a working batch site takes to answer a request for its load.
const localJobsGetOld = 3 * time.Minute

type clusterPage struct {
	Site, Cluster string
	api.Board
	// Silence is the time since the site's last report, and LocalAge the age of what is known of its own users' jobs.
	Silence, LocalAge units.Seconds
	LocalIsOld        bool
	// A small cluster has Tiles, and a large one Blocks.
	Tiles  []tile
	Blocks []block
	Window window
	Gantt  gantt
}

func showCluster(v *pageRequest) error {
	grid, err := v.grid()
	if err != nil {
		return err
	}
	w, site, cluster := windowOf(v, time.Now()), v.PathValue("site"), v.PathValue("cluster")
	board, err := v.broker.Board(v.Context(), client.BoardQuery{
		Grid: grid, Site: site, Cluster: cluster, From: w.start(), To: w.end(), FirstNode: w.FirstNode, Nodes: nodesPerGantt,
	})
	if err != nil {
		return err
	}
	return v.show("cluster", "grid", site+"/"+cluster, newClusterPage(site, cluster, board, w))
}

func newClusterPage(site, cluster string, board api.Board, w window) clusterPage {
	age := func(of time.Time) units.Seconds { return units.Seconds(max(w.Now.Sub(of), 0).Round(time.Second)) }
	w.nodes = len(board.Nodes)
	page := clusterPage{Site: site, Cluster: cluster, Board: board, Silence: age(board.Heard), Window: w, Gantt: drawGantt(board, w)}
	if !board.LocalAsOf.IsZero() {
		page.LocalAge = age(board.LocalAsOf)
		page.LocalIsOld = page.LocalAge.Duration() > localJobsGetOld
	}
	if len(board.Nodes) <= maxTiledNodes {
		page.Tiles = tilesOf(board)
	} else {
		page.Blocks = blocksOf(board, w)
	}
	return page
}
