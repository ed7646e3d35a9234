package web

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

const (
	// nodeHeight is the pixels that stand for all the cores of a node. A row grows if its bars need more.
	nodeHeight = 32
	// The bars of a long queue get thinner, to keep it within queueHeight pixels for as long as they can be seen.
	queueHeight = 320
	// More short leases than this, which have ended at one place of a row, become one bar that leads to a closer view.
	mostStacked  = 4
	mostInLegend = 16
)

type gantt struct {
	Labels []timeLabel
	// Now is the place of the present, or zero if that is outside the chart.
	Now  percent
	Rows []ganttRow
	// FirstNode and LastNode count from 1.
	FirstNode, LastNode int
	// Legend has a booking of each of the first few applications.
	Legend []booking
	// Has tells the legend which classes of bar are drawn.
	Has    map[string]bool
	Picked *booking
}

type ganttRow struct {
	ID, Name, Note string
	Height         int
	Bars           []bar
}

// bar is a booking on one node, or a crowd of short ones.
type bar struct {
	box
	ID, Class, Title string
	// Link leads to the booking's details, or to a closer view of the crowd.
	Link  string
	Crowd bool
}

// drawGantt gives a row to each node of the window, and then rows for the leases that are on no node of the cluster.
func drawGantt(board api.Board, w window) gantt {
	first := min(w.FirstNode, len(board.Nodes))
	nodes := board.Nodes[first:min(first+nodesPerGantt, len(board.Nodes))]
	g := gantt{Labels: w.timeLabels(), FirstNode: first + 1, LastNode: first + len(nodes), Has: map[string]bool{}}
	if w.Now.Before(w.end()) {
		g.Now = w.place(w.Now)
	}
	onNode := map[string][]booking{}
	for _, node := range nodes {
		onNode[node.Name] = nil
	}
	var queued, elsewhere []booking
	for _, b := range bookingsOf(board) {
		placed := false
		for _, node := range b.Nodes {
			if others, shown := onNode[node]; shown {
				onNode[node], placed = append(others, b), true
			}
		}
		if !placed && b.State == "queued" {
			queued = append(queued, b)
		} else if !placed {
			elsewhere = append(elsewhere, b)
		}
		g.note(b, w)
	}
	perCore := float64(nodeHeight) / float64(board.NodeSize.Cores)
	for i, node := range nodes {
		row := ganttRow{ID: fmt.Sprint("node-", first+i), Name: node.Name, Note: coresInUse(board, node)}
		g.add(row, onNode[node.Name], w, func(b booking) float64 { return perCore * float64(b.Cores) })
	}
	if len(elsewhere) > 0 {
		row := ganttRow{ID: "elsewhere", Name: "On other nodes", Note: "not named by the site, or no longer on offer"}
		g.add(row, elsewhere, w, heightsWithin(queueHeight, elsewhere, perCore))
	}
	if len(queued) > 0 || board.Queued > 0 {
		row := ganttRow{ID: "queue", Name: "Queue", Note: wording.Count(len(queued), "lease")}
		if outside := board.Queued - len(queued); outside > 0 {
			row.Note += fmt.Sprintf(" here, and %s more", wording.Number(outside))
		}
		g.add(row, queued, w, heightsWithin(queueHeight, queued, perCore))
	}
	return g
}

// note keeps what the legend and the details need of a booking.
func (g *gantt) note(b booking, w window) {
	listed := func(other booking) bool { return other.Application == b.Application }
	if b.Application != "" && len(g.Legend) < mostInLegend && !slices.ContainsFunc(g.Legend, listed) {
		g.Legend = append(g.Legend, b)
	}
	g.Has[b.Colour()], g.Has[b.State] = true, true
	if b.Key == w.Pick {
		g.Picked = &b
	}
}

// heightsWithin gives each booking the height of its cores on all its nodes, scaled down if together they exceed most.
func heightsWithin(most float64, bookings []booking, perCore float64) func(booking) float64 {
	cores := 0
	for _, b := range bookings {
		cores += b.allCores()
	}
	perCore = min(perCore, most/float64(max(cores, 1)))
	return func(b booking) float64 { return perCore * float64(b.allCores()) }
}

func (g *gantt) add(row ganttRow, bookings []booking, w window, height func(booking) float64) {
	alone, crowds := splitCrowds(bookings, w)
	for _, b := range alone {
		class := b.Class()
		if b.Key == w.Pick {
			class += " picked"
		}
		row.Bars = append(row.Bars, bar{box: w.boxOf(b.Start, b.End, height(b)), ID: row.ID + "-" + b.Key, Class: class, Title: b.title(), Link: w.Picking(b.Key).Link()})
	}
	for _, crowd := range crowds {
		row.Bars = append(row.Bars, crowdBar(row, crowd, w))
		g.Has["crowd"] = true
	}
	row.Height = max(stack(row.Bars), nodeHeight)
	g.Rows = append(g.Rows, row)
}

// splitCrowds takes out the leases that have ended, are too short for their bars, and would pile up at one place.
// The closest view has no crowds, so zooming in always ends at single leases.
func splitCrowds(bookings []booking, w window) (alone []booking, crowds [][]booking) {
	columns := map[hundredths][]booking{}
	for _, b := range bookings {
		if at := w.boxOf(b.Start, b.End, 0); b.State == "settled" && at.Width == leastWidth && w.Span > shortestSpan {
			columns[at.X/leastWidth] = append(columns[at.X/leastWidth], b)
		} else {
			alone = append(alone, b)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		if short := columns[column]; len(short) > mostStacked {
			crowds = append(crowds, short)
		} else {
			alone = append(alone, short...)
		}
	}
	return alone, crowds
}

// crowdBar takes bookings in order of their start.
func crowdBar(row ganttRow, crowd []booking, w window) bar {
	start, end := crowd[0].Start, slices.MaxFunc(crowd, func(a, b booking) int { return a.End.Compare(b.End) }).End
	// Of a lease that began before the window, only the part inside it counts.
	start, end = slices.MaxFunc([]time.Time{start, w.start()}, time.Time.Compare), slices.MinFunc([]time.Time{end, w.end()}, time.Time.Compare)
	closer := w.spanning(end.Sub(start) * 3 / 2)
	closer = closer.movedTo(start.Add(end.Sub(start)/2 - closer.Span/6))
	place := w.boxOf(start, start, nodeHeight/2)
	place.X -= place.X % leastWidth
	return bar{box: place, ID: row.ID + "-crowd-" + crowd[0].Key, Class: "crowd", Title: wording.Count(len(crowd), "short lease") + ": zoom in", Link: closer.Link(), Crowd: true}
}
