package economystudy

import (
	"math"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/internal/world"
	"github.com/gridbroker/gridbroker/units"
)

func smallDesign() *Design {
	clusters := []sites.Cluster{{Name: "c", Nodes: 8, CoresPerNode: 4, Speed: 1, Price: units.Credit}}
	return &Design{
		grid:     sites.Grid{Sites: []sites.Site{{Name: "a", Manager: sites.Builtin, Clusters: clusters}, {Name: "b", Manager: sites.Builtin, Clusters: clusters}}},
		arrivals: 100 * time.Hour, perHour: 6,
		sweepTasks: bounds[int]{3, 30}, taskTime: bounds[time.Duration]{time.Minute, 10 * time.Minute},
		parallelRanks: bounds[int]{2, 8}, parallelTime: bounds[time.Duration]{time.Minute, time.Hour},
	}
}

func TestMixesShareTheirArrivalsAndOnlyTheHardOneIsInfeasible(t *testing.T) {
	d := smallDesign()
	usual := d.scenario(1, usualMix).applications
	for m, want := range map[mix]float64{usualMix: 0, hurriedMix: 0, hardMix: infeasibleShare} {
		var infeasible float64
		for i, app := range d.scenario(1, m).applications {
			infeasible += oneIf(!app.feasible())
			if app.arrival != usual[i].arrival || app.tasks() != usual[i].tasks() || app.stages[0].estimate != usual[i].stages[0].estimate {
				t.Fatalf("application %d of the %s mix is not that of the usual one", i, m)
			}
		}
		if share := infeasible / float64(len(usual)); math.Abs(share-want) > want/4 {
			t.Errorf("%.2f of the %s mix is infeasible, want %v", share, m, want)
		}
	}
}

func TestTheIdleGridKnowsAStagesOwnSpeeds(t *testing.T) {
	grid := idleGrid(clustersOf(smallDesign().grid))
	app := application{deadline: 2 * time.Hour, stages: []stage{{
		runtimes: []time.Duration{time.Hour},
		affinity: map[world.ClusterID]float64{{Site: "a", Cluster: "c"}: 0.8, {Site: "b", Cluster: "c"}: 1.25},
	}}}
	if end, cost := grid.earliestEnd(app), grid.leastCost(app); end != 48*time.Minute || cost != scale(units.Credit, 0.8) {
		t.Errorf("it ends after %s, for %s", end, cost)
	}
}
