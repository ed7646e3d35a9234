package core

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// board gives the hour to come on the site "a".
func (h *harness) board() api.Board {
	board, err := h.Board(h.now, BoardQuery{Site: SiteID{Name: "a"}, Cluster: "main", From: h.now, To: h.now.Add(time.Hour), NodeCount: 100}, nil)
	h.must(err)
	return board
}

// oneRunningLease gives a harness with a lease that takes one whole node of the site "a".
func oneRunningLease(t *testing.T) (*harness, *site, *lease) {
	h := newHarness(t, newSite("a", 1, 1))
	h.until(h.submit(api.Application{Stage: tasks(1)}), running)
	s := h.Core.sites[SiteID{Name: "a"}]
	s.leases[0].Cores = s.catalogue.Offers[0].NodeSize.Cores
	return h, s, s.leases[0]
}

func TestLeasesThatTakeTurnsNeverUseMoreCoresThanTheNodeHas(t *testing.T) {
	h, s, first := oneRunningLease(t)
	first.TakesTurns = true
	second := *first
	s.leases = append(s.leases, &second)
	for _, second.suspended = range []bool{true, false} {
		board := h.board()
		if node := board.Nodes[0]; node.Cores != first.Cores || node.SuspendedCores != first.Cores || len(board.Bookings) != 2 || board.Bookings[1].Suspended != second.suspended {
			t.Errorf("the board is %+v", board)
		}
	}
}

func TestALeaseIsOnTheNodesThatItsWorkerNamesUntilTheManagerIsAsked(t *testing.T) {
	h, _, l := oneRunningLease(t)
	l.Nodes, l.Hosts = nil, l.Nodes
	if board := h.board(); board.Nodes[0].Cores != l.Cores || !slices.Equal(board.Bookings[0].Nodes, l.Hosts) {
		t.Errorf("the board is %+v", board)
	}
}

func TestALeaseOnANodeThatIsNoLongerOfferedStaysOnTheBoard(t *testing.T) {
	h, _, l := oneRunningLease(t)
	l.Nodes = []string{"drained"}
	if board := h.board(); len(board.Bookings) != 1 || board.Queued != 0 {
		t.Errorf("the board is %+v", board)
	}
}

func TestTheBoardOfASilentSiteSaysHowOldItIs(t *testing.T) {
	h, s, _ := oneRunningLease(t)
	if h.board().Away {
		t.Error("a site that reports is away")
	}
	h.now = h.now.Add(48 * time.Hour)
	if board := h.board(); !board.Away || !board.Heard.Equal(s.heard) || len(board.Bookings) != 1 {
		t.Errorf("the board is %+v", board)
	}
}

func TestLookingAtTheBoardAsksABatchSiteForItsLoad(t *testing.T) {
	h, s, _ := oneRunningLease(t)
	s.catalogue.Refresh, s.catalogue.Age = time.Second, time.Hour
	if board := h.board(); !board.LocalAsOf.Equal(s.offered.Add(-time.Hour)) || !s.offersRequested(h.now) {
		t.Errorf("the board is %+v, and offers were last asked for at %v", board, s.requestedAt)
	}
}
