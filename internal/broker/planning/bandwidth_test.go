package planning

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// memoryBound is 48 tasks of an hour, on two nodes of 8 cores and 3000 MB/s, at a credit a core-hour.
func memoryBound(each units.Bandwidth, threshold units.Slowdown) Snapshot {
	const tasks = 48
	stage := &api.Stage{
		Sweep:     api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{Step: 1, Count: tasks}}}},
		Resources: units.Resources{Bandwidth: each * units.MBps}, Threshold: threshold,
	}
	offer := market.Offer{
		Cluster: "main", Price: units.Credit, Speed: 1, NodeSize: units.Resources{Cores: 8, Bandwidth: 3000 * units.MBps},
		Nodes: []market.Node{{Name: "a"}, {Name: "b"}},
	}
	even := DefaultPolicy()
	even.UsualScatter = 0
	return Snapshot{
		Policy: even, Now: time.Unix(0, 0), Optimize: api.OptimizeTime, Free: units.MaxCredits, Sites: []Site{{Name: "site", Clusters: []Cluster{{Offer: offer}}}},
		Stages: []StageSnapshot{{Stage: stage, Ready: true, MayStart: -1, Unfinished: taskset.Upto(tasks), Unstarted: taskset.Upto(tasks), Evidence: predict.Evidence{Estimate: time.Hour}}},
	}
}

func TestBandwidthSetsSlotsTimesAndPrices(t *testing.T) {
	for name, c := range map[string]struct {
		each         units.Bandwidth
		threshold    units.Slowdown
		coresOnly    bool
		slots, cores int
		hours, cost  float64
	}{
		"plenty":             {each: 100, threshold: 1, slots: 8, cores: 8, hours: 3, cost: 48},
		"no slowdown":        {each: 1200, threshold: 1, slots: 2, cores: 2, hours: 12, cost: 12 * 2 * 6.4},
		"a fifth slower":     {each: 1200, threshold: 1.2, slots: 3, cores: 3, hours: 8 * 1.2, cost: 8 * 1.2 * 16},
		"any slowdown":       {each: 1500, slots: 8, cores: 8, hours: 3 * 4, cost: 3 * 4 * 16},
		"idle cores enforce": {each: 1200, threshold: 1, coresOnly: true, slots: 2, cores: 7, hours: 12, cost: 12 * 2 * 7},
	} {
		s := memoryBound(c.each, c.threshold)
		s.Sites[0].Clusters[0].CoresOnly = c.coresOnly
		proposal, err := Propose(s)
		if err != nil {
			t.Fatal(err)
		}
		end, cost, bought := proposal.Outlook.End.Hours(), proposal.Outlook.Cost.Float(), proposal.Parts[0].Purchases
		if math.Abs(end/c.hours-1) > 0.01 || math.Abs(cost/c.cost-1) > 0.01 || len(bought) != 2 {
			t.Errorf("%s: %d leases take %v hours and %v credits", name, len(bought), end, cost)
		}
		if cores := LeaseUse(bought[0].Offer, bought[0].Shape, bought[0].Slots).Cores; bought[0].Slots != c.slots || cores != c.cores {
			t.Errorf("%s: a lease has %d slots and %d cores", name, bought[0].Slots, cores)
		}
	}
}

func TestFewTasksSpreadBeforeTheySlowEachOther(t *testing.T) {
	for tasks, hours := range map[int]float64{4: 1, 6: 1.2, 8: 1.6} {
		s := memoryBound(1200, 0)
		s.Stages[0].Unfinished, s.Stages[0].Unstarted = taskset.Upto(tasks), taskset.Upto(tasks)
		if proposal, err := Propose(s); err != nil || math.Abs(proposal.Outlook.End.Hours()-hours) > 0.01 {
			t.Errorf("%d tasks: %+v, %v", tasks, proposal.Outlook, err)
		}
	}
}

func TestMoldsIncludeWhatANodeFeeds(t *testing.T) {
	s := memoryBound(1200, 1.2)
	s.Stages[0].Stage.Spread = api.Spread{Ranks: 2, MaxRanks: 16}
	if choices := rankChoices(s.Stages[0].Stage, s.Sites); !slices.Contains(choices, 3) || !slices.Contains(choices, 6) {
		t.Error(choices)
	}
}

func TestLeasesLeaveOthersTheirBandwidth(t *testing.T) {
	s := memoryBound(1200, 1.2)
	s.Sites[0].Clusters[0].Taken = []Taken{{Node: "a", Use: market.Use{Resources: units.Resources{Cores: 1, Bandwidth: 1000 * units.MBps}, For: 1000 * time.Hour}}}
	proposal, err := Propose(s)
	if bought := proposal.Parts[0].Purchases; err != nil || len(bought) != 2 || bought[0].Slots+bought[1].Slots != 1+3 {
		t.Errorf("%+v, %v", bought, err)
	}
}

func TestRanksSpreadToKeepTheThreshold(t *testing.T) {
	s := memoryBound(1400, 1)
	s.Stages[0].Stage.Spread.Ranks = 4
	shape := shapeOn(s.Stages[0].Stage, s.Sites[0].Clusters[0].Offer)
	if want := (units.Resources{Cores: 2, Bandwidth: 2800 * units.MBps}); shape.Nodes != 2 || shape.Resources != want {
		t.Errorf("%+v", shape)
	}
}

func TestRefusalsNameWhatWouldFit(t *testing.T) {
	for want, change := range map[string]func(*api.Stage, *market.Offer){
		"the largest task that fits is {nodes: 2, cores_per_node: 2}": func(s *api.Stage, _ *market.Offer) { s.Spread.Ranks = 6 },
		"feeds 2 of the processes":                                    func(s *api.Stage, _ *market.Offer) { s.Spread.Nodes, s.Resources.Cores = 2, 3 },
		"needs an lc_threshold of 1.34":                               func(s *api.Stage, _ *market.Offer) { s.Resources.Bandwidth = 4000 * units.MBps },
		"states no mem_bandwidth":                                     func(_ *api.Stage, o *market.Offer) { o.NodeSize.Bandwidth = 0 },
		"2 GiB of disk, and a node has 1 GiB":                         func(s *api.Stage, o *market.Offer) { s.Resources.Disk, o.NodeSize.Disk = 2*units.GiB, units.GiB },
	} {
		s := memoryBound(1400, 1)
		change(s.Stages[0].Stage, &s.Sites[0].Clusters[0].Offer)
		if _, err := Quote(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}
