package slurm

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestHosts(t *testing.T) {
	for list, want := range map[string]string{
		"": "", "(null)": "", "a,b[09-10,3]": "a b09 b10 b3", "r[1-2]n[1-2]x": "r1n1x r1n2x r2n1x r2n2x",
		"n[2-1]": "error", "n[a]": "error", "n[1-999999][1-999999]": "error",
	} {
		names, err := hosts(list)
		if err != nil {
			names = []string{"error"}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q: got %q, want %q", list, got, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0:59": 59 * time.Second, "1:00:00": time.Hour, "365-01:00:00": 8761 * time.Hour, "UNLIMITED": 0, "INVALID": 0,
	} {
		if got, ok := duration(text); got != want || ok != (want > 0) {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
}

func TestConstraints(t *testing.T) {
	for constraint, want := range map[string]bool{"a": true, "c": false, "a&b": true, "a,c": false, "a|b&c": false, "a|(b&c)": true} {
		if got, err := satisfies([]string{"a", "b"}, constraint); got != want || err != nil {
			t.Errorf("%s: got %v, %v", constraint, got, err)
		}
	}
	for _, constraint := range []string{"a&", "(a", "a)", "a b", "a*2", "[a|b]"} {
		if _, err := satisfies(nil, constraint); err == nil {
			t.Errorf("%s was accepted", constraint)
		}
	}
}

func TestUsableNodes(t *testing.T) {
	for state, want := range map[string]bool{
		"MIXED": true, "IDLE+CLOUD+POWERED_DOWN": true, "IDLE~": true, "ALLOCATED+COMPLETING": true,
		"IDLE+DRAIN": false, "IDLE*": false, "DOWN": false, "IDLE+RESERVED": false, "FUTURE": false, "": false,
	} {
		if (readState(state) == inService) != want {
			t.Errorf("%s: got %v", state, !want)
		}
	}
}

func TestStates(t *testing.T) {
	for state, want := range map[string]agent.JobState{
		"PENDING": agent.JobQueued, "CONFIGURING": agent.JobRunning, "COMPLETING": agent.JobRunning, "TIMEOUT": agent.JobEnded,
		"NODE_FAIL": agent.JobLost, "PREEMPTED": agent.JobLost, "REQUEUE_HOLD": agent.JobUnknown,
	} {
		if got, _ := explain(state, "None"); got != want {
			t.Errorf("%s: got %s", state, got)
		}
	}
	for reason, want := range map[string]bool{
		"QOSMaxWallDurationPerJobLimit": true, "PartitionNodeLimit": true, "QOSMaxJobsPerUserLimit": false, "AssocGrpCpuLimit": false, "PartitionDown": false,
	} {
		if (brokenLimit(reason) != "") != want {
			t.Errorf("%s: waits for ever is %v", reason, !want)
		}
	}
}

// offerOf describes the first kind of the nodes of the partition p.
func offerOf(d *Driver, cluster sites.Cluster, nodes ...*node) (agent.Capacity, error) {
	cluster.Name, cluster.Queue = "c", "p"
	kinds, err := d.survey(cluster, []record{{"PartitionName": "p", "State": "UP"}}, nodes)
	if err != nil {
		return agent.Capacity{}, err
	}
	return kinds[0], nil
}

func TestHiddenJobsCountAsLoad(t *testing.T) {
	d := Driver{settings: &settings{privateJobs: true, allotsMemory: true}}
	n := readNode(records("NodeName=n1 CoresPerSocket=4 CPUAlloc=12 CPUTot=16 RealMemory=9000 AllocMem=3072 Sockets=2 MemSpecLimit=1000 "+
		"State=MIXED Partitions=p Reason=was State=DOWN", "NodeName")[0])
	if err := d.addLoad([]*node{n}, "JOBID|\n5|2:00|n[1-2]|cpu=8,mem=2G,node=2|\n"); err != nil {
		t.Fatal(err)
	}
	got, err := offerOf(&d, sites.Cluster{}, n)
	want := []market.Use{
		{Resources: units.Resources{Cores: 4, Memory: 2 * units.GiB}, For: time.Hour},
		{Resources: units.Resources{Cores: 2, Memory: units.GiB}, For: 2 * time.Minute},
	}
	if err != nil || got.NodeSize != (units.Resources{Cores: 8, Memory: 8000 * units.MiB}) || !reflect.DeepEqual(got.Nodes[0].Busy, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Whatever Slurm prints, the result is an error or an offer that the broker accepts.
func FuzzOutput(f *testing.F) {
	f.Add("NodeName=n1 CPUTot=8 Sockets=1 CoresPerSocket=4 RealMemory=99 State=IDLE Partitions=p", "JOBID|\n1|1-02:03:04|n[1-2]|cpu=3,mem=1G|x", "a|(b&c)")
	f.Fuzz(func(t *testing.T, scontrol, squeue, constraint string) {
		new(Driver).readJobs(squeue, nil)
		satisfies(nil, constraint)
		var nodes []*node
		for _, r := range records(scontrol, "NodeName") {
			nodes = append(nodes, readNode(r))
		}
		d := Driver{settings: &settings{privateJobs: true, allotsMemory: true}}
		if d.addLoad(nodes, squeue) != nil {
			return
		}
		c, err := offerOf(&d, sites.Cluster{CoresPerNode: 1000}, nodes...)
		if err == nil {
			if err := (market.Offer{Speed: 1, NodeSize: c.NodeSize, Nodes: c.Nodes}).Check(); err != nil {
				t.Error(err)
			}
		}
	})
}
