package schedule

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestSuspendedTimeIsNoWalltime(t *testing.T) {
	site, err := New(Options{Site: sites.Site{Policy: oar.Gang, Quantum: units.Seconds(time.Minute), Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 4}}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(site.Submit(at(0), ask("a", "c", 4, 0, 3)), site.Submit(at(0), ask("b", "c", 4, 0, 60))); err != nil {
		t.Fatal(err)
	}
	now := at(0)
	for ; len(site.Overdue(now)) == 0; now = site.Wake() {
		site.Schedule(now)
		if now.After(at(0)) && site.Suspended("a") == site.Suspended("b") {
			t.Fatalf("after %s they do not take turns", now.Sub(at(0)))
		}
	}
	if overdue := site.Overdue(now); !now.Equal(at(7)) || !slices.Equal(overdue, []string{"a"}) {
		t.Errorf("%q are overdue after %s, want the first after its fourth turn", overdue, now.Sub(at(0)))
	}
}
