package web

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

var ganttNow = time.Date(2026, 3, 4, 12, 0, 7, 0, time.UTC)

func emptyBoard(nodes, cores int) api.Board {
	board := api.Board{NodeSize: units.Resources{Cores: cores}}
	for i := range nodes {
		board.Nodes = append(board.Nodes, api.NodeUse{Name: fmt.Sprint("chartreuse-gpu-", i+1)})
	}
	return board
}

// bookOn adds a lease that starts some time from now, on the nodes with these indexes.
func bookOn(board *api.Board, state string, cores int, in, length time.Duration, nodes ...int) {
	b := api.Booking{State: state, Lease: strconv.Itoa(len(board.Bookings) + 1), NodeCount: max(len(nodes), 1), Cores: cores, Start: ganttNow.Add(in), End: ganttNow.Add(in + length)}
	for _, node := range nodes {
		b.Nodes = append(b.Nodes, board.Nodes[node].Name)
	}
	board.Bookings = append(board.Bookings, b)
}

func windowAt(link string) window {
	address, _, _ := strings.Cut(link, "#")
	return windowOf(&pageRequest{Request: httptest.NewRequest("GET", "/"+address, nil)}, ganttNow)
}

func randomBoard(random *rand.Rand, span time.Duration) api.Board {
	board := emptyBoard(1+random.IntN(3), []int{1, 2, 48, 512}[random.IntN(4)])
	for range random.IntN(120) {
		state, nodes := []string{"settled", "settled", "running", "queued"}[random.IntN(4)], random.Perm(len(board.Nodes))
		in, length := time.Duration(random.Int64N(int64(span)))-span/3, time.Duration(random.Int64N(int64(span)))>>random.IntN(20)
		bookOn(&board, state, 1+random.IntN(board.NodeSize.Cores)>>random.IntN(9), in>>random.IntN(8), length, nodes[:random.IntN(len(nodes)+1)]...)
	}
	return board
}

// checkBars gives the number of leases that a row shows.
func checkBars(t *testing.T, row ganttRow) (leases int) {
	t.Helper()
	for i, a := range row.Bars {
		if a.Width < leastWidth || a.Height < leastHeight || a.X < 0 || a.X+a.Width > chartWidth || a.Y < 0 || a.Y+a.Height > row.Height {
			t.Fatalf("%+v is too small, or outside a row of %d", a, row.Height)
		}
		for _, b := range row.Bars[:i] {
			if a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height || a.ID == b.ID {
				t.Fatalf("%+v covers %+v, or has its id", a, b)
			}
		}
		count := 1
		if a.Crowd {
			count, _ = strconv.Atoi(strings.Fields(a.Title)[0])
		}
		leases += count
	}
	return leases
}

func TestEveryLeaseHasABarThatCanBeSeenAndCoversNoOther(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := window{Now: ganttNow}.spanning(shortestSpan << random.IntN(17))
			board, want, got := randomBoard(random, w.Span), 0, 0
			for _, b := range board.Bookings {
				want += max(len(b.Nodes), 1)
			}
			for _, row := range drawGantt(board, w).Rows {
				got += checkBars(t, row)
			}
			if got != want {
				t.Errorf("%d of %d are drawn", got, want)
			}
		})
	}
}

func TestEachOf500QueuedLeasesHasItsOwnBar(t *testing.T) {
	board := emptyBoard(1, 48)
	for range 500 {
		bookOn(&board, "queued", 48, 0, time.Hour)
	}
	board.Queued = 503
	queue := drawGantt(board, windowAt("")).Rows[1]
	if checkBars(t, queue); len(queue.Bars) != 500 || queue.Height != 500*leastHeight || queue.Note != "500 leases here, and 3 more" {
		t.Errorf("%d bars in %d pixels: %s", len(queue.Bars), queue.Height, queue.Note)
	}
}

func TestLeasesThatFollowEachOtherShareALane(t *testing.T) {
	board := emptyBoard(1, 2)
	for i := range 9 {
		bookOn(&board, "settled", 2, time.Duration(i-9)*time.Minute, time.Minute, 0)
	}
	if row := drawGantt(board, windowAt("")).Rows[0]; row.Height != nodeHeight {
		t.Errorf("the row is %+v", row)
	}
}

func TestALeaseOfTwoNodesShowsAllItsCores(t *testing.T) {
	board := emptyBoard(2, 4)
	bookOn(&board, "running", 4, 0, time.Hour, 0, 1)
	bookOn(&board, "queued", 4, 0, time.Hour)
	board.Bookings[1].NodeCount = 2
	for i, row := range drawGantt(board, windowAt("")).Rows {
		if bar := row.Bars[0]; !strings.Contains(bar.Title, "8 cores (4 on each of 2 nodes)") || bar.Height != []int{1, 1, 2}[i]*nodeHeight {
			t.Errorf("%s has %+v", row.Name, bar)
		}
	}
}

func TestACrowdOfShortLeasesLeadsToEachOfThem(t *testing.T) {
	board := emptyBoard(1, 1)
	for i := range 600 {
		bookOn(&board, "settled", 1, time.Duration(2*i)*time.Second-time.Hour, time.Second, 0)
	}
	reached := map[string]bool{}
	var follow func(w window)
	follow = func(w window) {
		shown := board
		shown.Bookings = slices.DeleteFunc(slices.Clone(board.Bookings), func(b api.Booking) bool { return b.End.Before(w.start()) || b.Start.After(w.end()) })
		row := drawGantt(shown, w).Rows[0]
		if row.Height > 2*mostStacked*nodeHeight {
			t.Fatalf("the leases pile up to %d pixels in %v", row.Height, w.Span)
		}
		for _, bar := range row.Bars {
			if next := windowAt(bar.Link); !bar.Crowd {
				reached[next.Pick] = true
			} else if next.Span < w.Span {
				follow(next)
			}
		}
	}
	follow(windowAt("?span=604800"))
	if len(reached) != len(board.Bookings) {
		t.Errorf("%d of %d leases can be reached", len(reached), len(board.Bookings))
	}
}

func TestTheLinksOfAChartKeepTheRestOfItsView(t *testing.T) {
	w := windowAt("?span=600&at=1000000&from=32&pick=7&of=3")
	w.nodes = 70
	want := map[string]string{
		"earlier": "at=800000&from=32&of=3&pick=7&span=600", "later": "at=1200000&from=32&of=3&pick=7&span=600", "now": "from=32&of=3&pick=7&span=600",
		"in": "at=1000000&from=32&of=3&pick=7&span=300", "out": "at=1000000&from=32&of=3&pick=7&span=1200",
		"previous": "at=1000000&of=3&pick=7&span=600", "next": "at=1000000&from=64&of=3&pick=7&span=600",
	}
	for _, control := range w.Controls() {
		if got := control.To.Link(); got != "?"+want[control.Move]+"#bookings" {
			t.Errorf("%s leads to %s", control.Label, got)
		}
	}
}

func TestAnyAddressGivesAChartWithTimeLabels(t *testing.T) {
	for _, address := range []string{"?span=0", "?span=x&at=y&from=-1", "?at=9223372036854775807&from=99", "?at=-5&span=99999999999", "?span=1040000"} {
		labels := drawGantt(emptyBoard(1, 1), windowAt(address)).Labels
		if len(labels) > 7 || !slices.ContainsFunc(labels, func(l timeLabel) bool { return !l.Minor }) {
			t.Errorf("%s has the labels %+v", address, labels)
		}
	}
}

func TestACellShowsTheNumberInItsNodesName(t *testing.T) {
	board := api.Board{Nodes: []api.NodeUse{{Name: "chartreuse2-17.grenoble.grid5000.fr"}, {Name: "login"}, {Name: "nid001234"}, {Name: "n007"}}}
	want := []nodeNumber{{0, 0, "17"}, {4, 0, "1234"}, {6, 0, "007"}}
	if got := blocksOf(board, window{})[0].Numbers; !slices.Equal(got, want) {
		t.Errorf("the numbers are %v", got)
	}
}

func TestOldFiguresOfAClusterSayTheirAge(t *testing.T) {
	for want, change := range map[string]func(*api.Board){
		"These figures are 2h old":  func(b *api.Board) { b.Away, b.Heard = true, ganttNow.Add(-2*time.Hour) },
		"shown as they were 1h ago": func(b *api.Board) { b.LocalAsOf = ganttNow.Add(-time.Hour) },
		"listed them 9s ago":        func(b *api.Board) { b.LocalAsOf = ganttNow.Add(-9 * time.Second) },
	} {
		board, page := emptyBoard(1, 1), httptest.NewRecorder()
		change(&board)
		err := (&dashboard{pages: parsePages()}).render(page, 200, "cluster", frame{Page: newClusterPage("a", "b", board, windowAt(""))})
		if err != nil || !strings.Contains(page.Body.String(), want) {
			t.Errorf("no %q: %v\n%s", want, err, page.Body)
		}
	}
}
