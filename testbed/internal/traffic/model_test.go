package traffic

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// network has nodes of two cores, named from 0, and by default links that carry one message in 0.1 s.
func network(t testing.TB, spec topology.Spec, speeds ...float64) *Network {
	t.Helper()
	var names []string
	var nodes []oar.Node
	for i, speed := range speeds {
		names = append(names, strconv.Itoa(i))
		nodes = append(nodes, oar.Node{Name: names[i], Size: units.Resources{Cores: 2}, Speed: speed})
	}
	spec.Rate = 10 * units.MBps
	graph, err := spec.Build(names)
	if err != nil {
		t.Fatal(err)
	}
	return NewNetwork(graph, nodes)
}

func like(nodes int) []float64 { return slices.Repeat([]float64{1}, nodes) }

func round(pattern Pattern) Round { return Round{Compute: time.Second, Pattern: pattern, Message: 1e6} }

// on gives a job this many cores of each node.
func on(cores int, nodes ...int) (shares []elastic.Share) {
	for _, node := range nodes {
		shares = append(shares, elastic.Share{Node: node, Cores: cores})
	}
	return shares
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestRoundsWorkedByHand(t *testing.T) {
	star := network(t, topology.Spec{}, like(4)...)
	ring := network(t, topology.Spec{Kind: topology.Torus, Width: 5, Height: 1}, like(5)...)
	tree := func(uplinks int) *Network {
		return network(t, topology.Spec{Kind: topology.FatTree, NodesPerLeaf: 2, Uplinks: uplinks}, like(4)...)
	}
	delayed := round(Pairs)
	delayed.HopDelay = 10 * time.Millisecond
	type jobs = [][]elastic.Share
	for name, c := range map[string]struct {
		network *Network
		round   Round
		jobs    jobs
		seconds []float64
	}{
		"one node sends nothing": {star, round(AllToAll), jobs{on(2, 0)}, []float64{1}},
		// Each node's 2 ranks send to the 4 on other nodes: 8 messages on its link.
		"all-to-all": {star, round(AllToAll), jobs{on(2, 0, 1, 2)}, []float64{1.8}},
		// Rank 0 sends 4 messages off its node.
		"one-to-all": {star, round(OneToAll), jobs{on(2, 0, 1, 2)}, []float64{1.4}},
		// One message leaves each node and one enters, and the two directions do not meet.
		"ring":                   {star, round(Ring), jobs{on(2, 0, 1, 2)}, []float64{1.1}},
		"pairs lie within nodes": {star, round(Pairs), jobs{on(2, 0, 1, 2)}, []float64{1}},
		// Of three ranks, each has the two others for peers.
		"random": {star, round(Random), jobs{on(1, 0, 1, 2)}, []float64{1.2}},
		// Computing takes 1 / 0.5 s on the slower node.
		"the slowest node": {network(t, topology.Spec{}, 2, 0.5), round(Pairs), jobs{on(1, 0, 1)}, []float64{2.1}},
		// Node, leaf, root, leaf, node: 4 hops of 0.01 s.
		"delay": {tree(1), delayed, jobs{on(1, 0, 2)}, []float64{1.14}},
		// Both jobs cross the root: they halve one uplink, or have one each.
		"one uplink":  {tree(1), round(Pairs), jobs{on(1, 0, 2), on(1, 1, 3)}, []float64{1.2, 1.2}},
		"two uplinks": {tree(2), round(Pairs), jobs{on(1, 0, 2), on(1, 1, 3)}, []float64{1.1, 1.1}},
		// 0 to 2 and 1 to 3 both cross the link from 1 to 2; 4 to 0 meets neither.
		"a torus": {ring, round(Pairs), jobs{on(1, 0, 2), on(1, 1, 3), on(1, 4, 0)}, []float64{1.2, 1.2, 1.1}},
		// Node 0's link carries 3 messages of the first job and 1 of the second, at 2.5 MB/s each.
		// Node 3's carries that 1, and 1 of the third job, which gets the other 7.5 MB/s and not just half.
		"what one cannot use goes to another": {
			network(t, topology.Spec{}, like(6)...), round(OneToAll),
			jobs{slices.Concat(on(1, 0, 1), on(2, 2)), on(1, 0, 3), on(1, 4, 3)}, []float64{1.4, 1.4, 1 + 1/7.5},
		},
	} {
		m := NewModel(c.network, c.round, len(c.jobs), 1)
		for job, shares := range c.jobs {
			m.Start(0, job, shares)
		}
		for job, want := range c.seconds {
			if got := 1 / m.Pace(job); !near(got, want) {
				t.Errorf("%s: a round of job %d takes %v s, want %v", name, job, got, want)
			}
		}
	}
}

func TestARunWorkedByHand(t *testing.T) {
	// First fit gives the first job 2 cores of node 0 and 1 of node 1, and the second the rest. Each sends
	// 2 messages each way. Together they put 4 on node 1's link: rounds of 1.4 s, so the second's 10 end at 14 s.
	// The first's other 10 take 1.2 s each, and end at 26 s.
	star := network(t, topology.Spec{}, like(3)...)
	jobs := []workload.Job{{Cores: 3, Run: 20 * time.Second, Request: time.Minute}, {Cores: 3, Run: 10 * time.Second, Request: time.Minute}}
	m := NewModel(star, round(AllToAll), len(jobs), 1)
	schedule, err := elastic.Run(jobs, elastic.Options{Cluster: oar.Options{Nodes: star.nodes}, Model: m})
	if err != nil || !near(schedule.Results[0].End.Seconds(), 26) || !near(schedule.Results[1].End.Seconds(), 14) {
		t.Fatalf("got %v, %v", schedule, err)
	}
	// Of each job's 3 pairs of cores, 2 are 2 hops apart. Each job is on 2 links, and 3 links are busy
	// for 14 s, then 2 for 12 s. The nodes are loaded for 26, 20 and 14 s.
	for i, want := range []float64{4.0 / 3, (2*26 + 2*14.0) / (3*14 + 2*12), 20.0 / 26} {
		if got := m.Figures()[i]; !near(*got.Value, want) {
			t.Errorf("%s is %v, want %v", got.Key, *got.Value, want)
		}
	}
}

func TestRandomGivesEachRankTwoOtherPeers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for ranks := 3; ranks < 30; ranks++ {
		peers := make([][]int, ranks)
		Random.messages(ranks, random, func(from, to int) { peers[from] = append(peers[from], to) })
		for rank, p := range peers {
			if len(p) != 2 || p[0] == p[1] || slices.Contains(p, rank) {
				t.Errorf("rank %d of %d sends to %v", rank, ranks, p)
			}
		}
	}
}

// Rates are max-min fair if none overfills a channel, and each flow has a full one on which none is faster.
func TestSharingIsMaxMinFair(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	rates := []float64{1, 2, 3, 5, 5, 8}
	routes := make([][]int, 10)
	s := newSharing(rates, routes)
	for range 500 {
		flows := make([]flow, 1+random.IntN(len(routes)))
		for i := range flows {
			flows[i], routes[i] = flow{route: i, messages: 1 + random.IntN(4)}, random.Perm(len(rates))[:1+random.IntN(3)]
		}
		s.divide(flows)
		used, fastest := make([]float64, len(rates)), make([]float64, len(rates))
		for _, f := range flows {
			for _, c := range routes[f.route] {
				used[c], fastest[c] = used[c]+f.rate*float64(f.messages), max(fastest[c], f.rate)
			}
		}
		for _, f := range flows {
			overfull := slices.ContainsFunc(routes[f.route], func(c int) bool { return used[c] > rates[c]+1e-9 })
			if overfull || !slices.ContainsFunc(routes[f.route], func(c int) bool { return near(used[c], rates[c]) && near(fastest[c], f.rate) }) {
				t.Fatalf("%v is not fair among %v", f, flows)
			}
		}
	}
}

func TestPacesDependOnlyOnWhatRunsNow(t *testing.T) {
	torus := network(t, topology.Spec{Kind: topology.Torus, Width: 3, Height: 4}, like(12)...)
	random := rand.New(rand.NewPCG(3, 0))
	places := make([][]elastic.Share, 5)
	seasoned := NewModel(torus, round(Random), len(places), 1)
	for range 500 {
		if job := random.IntN(len(places)); places[job] == nil {
			places[job] = on(1+random.IntN(2), random.Perm(12)[:1+random.IntN(4)]...)
			seasoned.Start(0, job, places[job])
		} else {
			places[job] = nil
			seasoned.Stop(0, job)
		}
		fresh := NewModel(torus, round(Random), len(places), 1)
		for job, shares := range places {
			if shares != nil {
				fresh.Start(0, job, shares)
			}
		}
		for job, shares := range places {
			if shares != nil && !near(seasoned.Pace(job), fresh.Pace(job)) {
				t.Fatalf("job %d of %v has the pace %v, want %v", job, places, seasoned.Pace(job), fresh.Pace(job))
			}
		}
	}
}
