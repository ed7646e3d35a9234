package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// colours is how many the style sheet has for applications.
const colours = 8

// booking puts a lease, or a job of the site's own, into words.
type booking struct {
	api.Booking
	// Key names it in the page's address.
	Key string
	// old says that its site is silent, so it may have started or ended since.
	old bool
}

// bookingsOf gives a board's bookings in order of their start.
func bookingsOf(board api.Board) []booking {
	bookings, onNode := make([]booking, len(board.Bookings)), map[string]int{}
	for i, b := range board.Bookings {
		bookings[i] = booking{b, b.Lease, board.Away && b.State != "settled"}
		if b.Lease == "" {
			node := strings.Join(b.Nodes, ",")
			onNode[node]++
			bookings[i].Key = fmt.Sprint(node, "-", onNode[node])
		}
	}
	slices.SortStableFunc(bookings, func(a, b booking) int { return a.Start.Compare(b.Start) })
	return bookings
}

func (b booking) allCores() int { return b.Cores * max(b.NodeCount, 1) }

func (b booking) Owner() string {
	switch {
	case b.Application != "":
		return fmt.Sprintf("%s (%s)", shortened(b.Name), b.Application)
	case b.State == "local":
		return "the site's own users"
	}
	return "another account"
}

func (b booking) Colour() string {
	if id, err := strconv.Atoi(b.Application); err == nil {
		return fmt.Sprint("c", id%colours)
	} else if b.State == "local" {
		return "local"
	}
	return "other"
}

func (b booking) Class() string {
	if b.State == "local" {
		return b.Colour()
	}
	return b.Colour() + " " + b.State
}

func (b booking) What() string {
	if b.Lease == "" {
		return "Jobs"
	}
	return "Lease " + b.Lease
}

func (b booking) Status() string {
	status := cmp.Or(map[string]string{"settled": "ended", "local": "booked"}[b.State], b.State)
	if b.Suspended {
		status = "waiting for its turn"
	}
	if b.old {
		return "last seen " + status
	}
	return status
}

func (b booking) Size() string {
	size := wording.Count(b.allCores(), "core")
	if b.NodeCount > 1 {
		size += fmt.Sprintf(" (%s on each of %s)", wording.Number(b.Cores), wording.Count(b.NodeCount, "node"))
	}
	return size
}

func (b booking) When() string {
	start, length := b.Start.Local().Format("Mon 2 Jan "+time.TimeOnly), units.FormatDuration(b.End.Sub(b.Start))
	switch b.State {
	case "settled":
		return fmt.Sprintf("from %s for %s", start, length)
	case "queued":
		return fmt.Sprintf("expected from %s for %s", start, length)
	case "local":
		return "until about " + b.End.Local().Format("Mon 2 Jan "+time.TimeOnly)
	}
	return fmt.Sprintf("from %s for about %s", start, length)
}

func (b booking) title() string {
	return fmt.Sprintf("%s of %s: %s, %s, %s", b.What(), b.Owner(), b.Status(), b.Size(), b.When())
}
