package economystudy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/internal/world"
	"github.com/gridbroker/gridbroker/units"
)

// idleGrid is the reference for deadlines and budgets: what a user could do who knew the true runtimes and speeds,
// and had the grid alone. It does not use the broker's planner.
type idleGrid []gridCluster

type gridCluster struct {
	sites.Cluster
	id world.ClusterID
}

func clustersOf(grid sites.Grid) (all []gridCluster) {
	for _, site := range grid.Sites {
		for _, cluster := range site.Clusters {
			all = append(all, gridCluster{cluster, world.ClusterID{Site: site.Name, Cluster: cluster.Name}})
		}
	}
	return all
}

func coresOf(cluster sites.Cluster) int { return cluster.Nodes * cluster.CoresPerNode }

func (g idleGrid) earliestEnd(app application) (sum time.Duration) {
	for _, s := range app.stages {
		end, _ := g.pack(s, app.ranks, 0)
		sum += end
	}
	return sum
}

// leastCost gives each stage its earliest end, plus a share of the spare time in proportion to its work.
func (g idleGrid) leastCost(app application) (sum units.Credits) {
	spare, work, earliest := app.deadline, 0.0, make([]time.Duration, len(app.stages))
	for i, s := range app.stages {
		earliest[i], _ = g.pack(s, app.ranks, 0)
		spare, work = spare-earliest[i], work+s.work().Hours()
	}
	for i, s := range app.stages {
		_, cost := g.pack(s, app.ranks, earliest[i]+scale(spare, s.work().Hours()/work))
		sum += cost
	}
	return sum
}

// pack takes the tasks longest first. Each goes where it costs least and ends within the limit,
// or failing that where it ends first.
func (g idleGrid) pack(s stage, ranks int, limit time.Duration) (end time.Duration, cost units.Credits) {
	// free has, for each cluster, when its slots are next free, in rising order.
	free, billed, speeds := make([][]time.Duration, len(g)), make([]int, len(g)), make([]float64, len(g))
	for i, cluster := range g {
		billed[i] = coresFor(max(ranks, 1), cluster.Cluster)
		speeds[i] = cluster.Speed * cmp.Or(s.affinity[cluster.id], 1)
		free[i] = make([]time.Duration, min(coresOf(cluster.Cluster)/billed[i], len(s.runtimes)))
	}
	for _, runtime := range slices.Backward(slices.Sorted(slices.Values(s.runtimes))) {
		best := placement{end: math.MaxInt64}
		for i, cluster := range g {
			if len(free[i]) == 0 {
				continue
			}
			takes := scale(runtime, 1/speeds[i])
			if p := (placement{i, free[i][0] + takes, scale(cluster.Price, float64(billed[i])*takes.Hours())}); p.beats(best, limit) {
				best = p
			}
		}
		slots := free[best.cluster]
		place, _ := slices.BinarySearch(slots, best.end)
		copy(slots, slots[1:place])
		slots[place-1] = best.end
		end, cost = max(end, best.end), cost+best.cost
	}
	return end, cost
}

// coresFor spreads ranks in even shares over as few nodes as will hold them.
func coresFor(ranks int, cluster sites.Cluster) int {
	nodes := (ranks + cluster.CoresPerNode - 1) / cluster.CoresPerNode
	return nodes * ((ranks + nodes - 1) / nodes)
}

type placement struct {
	cluster int
	end     time.Duration
	cost    units.Credits
}

func (p placement) beats(other placement, limit time.Duration) bool {
	if p.end <= limit && other.end <= limit {
		return p.cost < other.cost
	}
	return p.end < other.end
}
