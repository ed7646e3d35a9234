package web

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// The heights of a Gantt chart, in pixels.
const axisHeight, rowHeight, rowGap, queueLane = 24, 32, 4, 8

const (
	maxBars, maxQueued = 2000, 16
	// colours is how many the style sheet has for applications.
	colours = 8
)

type gantt struct {
	Height int
	Rows   []ganttRow
	Ticks  []tick
	Bars   []bar
	// Legend has a bar for each of the first few applications.
	Legend []bar
	// Now is the position of the present, or zero if that is outside the chart.
	Now percent
	// Unshown counts the bookings that there was no room for.
	Unshown int
}

type ganttRow struct {
	Name      string
	Y, Height int
}

type tick struct {
	X     percent
	Label string
}

type bar struct {
	X, Width                  percent
	Y, Height                 float64
	Class, Title, Application string
}

// drawGantt gives a row to each node, under one for the leases that have no node yet.
func drawGantt(board api.Board, nodes []api.NodeUse, from time.Time, span time.Duration, now time.Time) gantt {
	g := gantt{Height: axisHeight, Ticks: timeTicks(from, span)}
	if passed := now.Sub(from); passed < span {
		g.Now = share(passed, span)
	}
	var queued []api.Booking
	onNode := map[string][]api.Booking{}
	for _, booking := range slices.SortedStableFunc(slices.Values(board.Bookings), func(a, b api.Booking) int { return a.Start.Compare(b.Start) }) {
		if len(booking.Nodes) == 0 {
			queued = append(queued, booking)
		}
		for _, node := range booking.Nodes {
			onNode[node] = append(onNode[node], booking)
		}
	}
	draw := func(booking api.Booking, y, height float64) {
		if len(g.Bars) == maxBars {
			g.Unshown++
			return
		}
		x := share(booking.Start.Sub(from), span)
		g.Bars = append(g.Bars, newBar(booking, x, max(share(booking.End.Sub(from), span)-x, 0.15), float64(g.Height)+y, height))
		listed := func(b bar) bool { return b.Application == booking.Application }
		if booking.Application != "" && len(g.Legend) < 2*colours && !slices.ContainsFunc(g.Legend, listed) {
			title, class := identify(booking)
			g.Legend = append(g.Legend, bar{Class: class, Title: title, Application: booking.Application})
		}
	}
	if lanes := min(len(queued), maxQueued); lanes > 0 {
		for lane, booking := range queued[:lanes] {
			draw(booking, float64(lane*queueLane+1), queueLane-2)
		}
		g.Unshown += len(queued) - lanes
		g.addRow("to come", max(lanes*queueLane, rowHeight))
	}
	core := float64(rowHeight) / float64(board.NodeSize.Cores)
	for _, node := range nodes {
		freeAt := make([]time.Time, board.NodeSize.Cores)
		for _, booking := range onNode[node.Name] {
			cores := min(booking.Cores, len(freeAt))
			draw(booking, core*float64(assignCores(freeAt, cores, booking)), core*float64(cores))
		}
		g.addRow(node.Name, rowHeight)
	}
	return g
}

func (g *gantt) addRow(name string, height int) {
	g.Rows, g.Height = append(g.Rows, ganttRow{name, g.Height, height}), g.Height+height+rowGap
}

// assignCores gives a booking the first run of cores that is free at its start, or else the one that is free
// soonest. Local managers do not say which cores a job has, so this is only for the picture.
func assignCores(freeAt []time.Time, cores int, booking api.Booking) (first int) {
	var least time.Duration = math.MaxInt64
	for at := 0; at+cores <= len(freeAt) && cores > 0 && least > 0; at++ {
		if latest := slices.MaxFunc(freeAt[at:at+cores], time.Time.Compare); max(latest.Sub(booking.Start), 0) < least {
			first, least = at, max(latest.Sub(booking.Start), 0)
		}
	}
	for i := range cores {
		freeAt[first+i] = booking.End
	}
	return first
}

// identify says whose a booking is, and gives its colour.
func identify(booking api.Booking) (who, class string) {
	if id, err := strconv.Atoi(booking.Application); err == nil {
		return fmt.Sprintf("%.40s (%d)", booking.Name, id), fmt.Sprint("c", id%colours)
	} else if booking.State == "local" {
		return "the site's own users", ""
	}
	return "a lease of another account", "other"
}

func newBar(booking api.Booking, x, width percent, y, height float64) bar {
	who, class := identify(booking)
	return bar{
		X: x, Width: width, Y: math.Round(y*10) / 10, Height: math.Round(height*10) / 10, Class: class + " " + booking.State, Application: booking.Application,
		Title: fmt.Sprintf("%s: %s from %s for %s", who, wording.Count(booking.Cores, "core"), booking.Start.Local().Format(time.TimeOnly), units.FormatDuration(booking.End.Sub(booking.Start))),
	}
}

// timeTicks gives a few round moments, by the local clock.
func timeTicks(from time.Time, span time.Duration) (ticks []tick) {
	const day = 24 * time.Hour
	step, layout := roundTime(span/6), "15:04"
	switch {
	case step < time.Minute:
		layout = time.TimeOnly
	case step >= day:
		layout = "2 Jan"
	case step >= 3*time.Hour || time.Since(from).Abs() > day/2:
		layout = "Mon 15:04"
	}
	_, seconds := from.Local().Zone()
	offset := time.Duration(seconds) * time.Second
	for at := from.Add(offset).Truncate(step).Add(step - offset); at.Sub(from) < span; at = at.Add(step) {
		ticks = append(ticks, tick{share(at.Sub(from), span), at.Local().Format(layout)})
	}
	return ticks
}
