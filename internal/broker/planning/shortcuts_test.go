package planning

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestDrawsFromTheTablesAreThoseOfTheQuantiles(t *testing.T) {
	scatter := 0.4
	for _, count := range []int{1, 2, 64, 1 << 20} {
		if drawLongest(firstFreeStream, count, -scatter*scatter/2, scatter) != draw(firstFreeStream, longestOf(count, scatter)) {
			t.Errorf("the draws of the longest of %d differ", count)
		}
	}
}

func TestAUsedRoomLaysNodesOutAsANewOneDoes(t *testing.T) {
	use := market.Use{Resources: units.Resources{Cores: 1}, For: time.Hour}
	var p planner
	pl := &pool{name: "plain", Cluster: plainSite(4).busyFor(time.Minute).Clusters[0]}
	pl.Nodes = []market.Node{{Name: "a", Busy: []market.Use{use, {Resources: use.Resources, After: 5 * time.Hour, For: 6 * time.Hour}}}, {Name: "b"}, {Name: "c"}}
	pl.Taken = []Taken{{Node: "a", Use: use}, {Node: "c", Use: use}, {Use: use}}
	used := newNodeRoom()
	p.occupy(pl, time.Hour, used)
	slices.Reverse(pl.Nodes)
	same := func(a, b node) bool {
		return a.free == b.free && a.until == b.until && slices.Equal(a.ending, b.ending)
	}
	if got, want := p.occupy(pl, time.Hour, used), p.occupy(pl, time.Hour, newNodeRoom()); !slices.EqualFunc(got, want, same) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Plans share the memory of their futures and their nodes, and read the snapshot's own slices.
func TestAProposalOwesNothingToThoseBeforeIt(t *testing.T) {
	snapshot := func() Snapshot {
		return application(measuredTasks(200, 10*time.Minute, 0.3), cheapAndDear()...).withDeadline(2 * time.Hour).withRunningTask(time.Minute)
	}
	s := snapshot()
	first := proposalOf(t, s)
	proposalOf(t, application(guessedTasks(50, time.Hour), plainSite(30).busyFor(time.Hour)).hurried())
	if !reflect.DeepEqual(s.Sites, snapshot().Sites) {
		t.Error("a proposal has changed its snapshot")
	}
	if again := proposalOf(t, s); !reflect.DeepEqual(again.Parts[0].Purchases, first.Parts[0].Purchases) || !reflect.DeepEqual(again.Outlook, first.Outlook) {
		t.Errorf("first %+v, then %+v", first, again)
	}
}
