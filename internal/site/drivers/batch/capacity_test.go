package batch

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestLargerNodeAbsorbsItsLongestUses(t *testing.T) {
	use := func(cores int, left time.Duration) market.Use {
		return market.Use{Resources: units.Resources{Cores: cores}, For: left}
	}
	got, err := Offer(sites.Cluster{}, []Node{
		{Name: "large", Size: units.Resources{Cores: 16}, Busy: []market.Use{use(6, time.Minute), use(9, time.Hour)}},
		{Name: "overdue", Size: units.Resources{Cores: 8}, Busy: []market.Use{use(9, -time.Minute)}},
	})
	want := []market.Node{
		{Name: "large", Busy: []market.Use{use(1, time.Hour), use(6, time.Minute)}},
		{Name: "overdue", Busy: []market.Use{use(8, leastTimeLeft)}},
	}
	if err != nil || got.NodeSize.Cores != 8 || !reflect.DeepEqual(got.Nodes, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestClosedClusterDoesNotStopTheOthers(t *testing.T) {
	failures := map[string]error{"closed": ErrClosed, "typo": errors.New("no such queue")}
	describe := func(names ...string) ([]agent.Capacity, error) {
		var site sites.Site
		for _, name := range names {
			site.Clusters = append(site.Clusters, sites.Cluster{Name: name})
		}
		nodesOf := func(c sites.Cluster) ([]Node, error) {
			return []Node{{Size: units.Resources{Cores: 1}}}, failures[c.Name]
		}
		return DescribeAll(site, nodesOf, func(p Part) (agent.Capacity, error) { return Offer(p.Cluster, p.Nodes) })
	}
	if got, err := describe("closed", "open"); err != nil || len(got) != 1 || got[0].Cluster != "open" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := describe("open", "typo"); !errors.Is(err, failures["typo"]) {
		t.Errorf("got %v", err)
	}
}
