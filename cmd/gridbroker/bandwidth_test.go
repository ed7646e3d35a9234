//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// twoToANode is six tasks, of which a node of 10GB/s has room for two. Each notes its start and end in a file.
const twoToANode = `sweep: {n: 1..6}
estimate: 1s
resources: {mem_bandwidth: 5500MB/s, lc_threshold: 1.2}
script: |
  note() { echo "$(cat "$GRIDBROKER_NODEFILE") $1" >>%q; }
  note start; sleep 0.5; note end
`

// checkTwoToANode checks two runs of twoToANode by the tasks' notes.
func checkTwoToANode(t *testing.T, notes string) {
	t.Helper()
	running := map[string]int{}
	for line := range strings.Lines(notes) {
		if node, ended := strings.CutSuffix(line, " end\n"); ended {
			running[node]--
			continue
		}
		node := strings.TrimSuffix(line, " start\n")
		running[node]++
		if running[node] > 2 {
			t.Fatalf("a third task starts on %s:\n%s", node, notes)
		}
	}
	if strings.Count(notes, " end\n") != 12 {
		t.Errorf("not every task ran once:\n%s", notes)
	}
}

// checkBill checks a run of twoToANode on nodes of 4 cores: a slot costs 55% of one, and two cost all of it.
func (u *user) checkBill(run *command) {
	u.Helper()
	status := decode[api.Status](run.exits(0))
	u.settled(status)
	for _, lease := range decode[api.Receipt](u.run(0, "receipt", fmt.Sprint(status.ID), "--json")).Leases {
		oneTask, billed := 2.2, lease.Elapsed.Duration()
		if lease.InBillingUnits {
			// Slurm knows nothing of bandwidth, and bills the idle core that holds it.
			oneTask = 2
		}
		if lease.Manager != nil {
			// Slurm counts whole seconds, and within the last one the worker's clock decides.
			recorded := lease.Manager.Elapsed.Duration()
			billed = min(max(billed, recorded), recorded+time.Second)
		}
		due := lease.BilledCores * billed.Hours() * float64(lease.Price)
		if lease.BilledCores != oneTask && lease.BilledCores != 4 || math.Abs(float64(lease.Charge)-due) > 5 {
			u.Errorf("the bill does not count the bandwidth: %+v", lease)
		}
	}
}

func TestTwoApplicationsKeepTheirThresholdOnABuiltinNode(t *testing.T) {
	t.Parallel()
	for _, selection := range []string{"less-consume", "consumable"} {
		host := newUser(t)
		host.write("grid.yaml", fmt.Sprintf("sites: [{name: s, selection: %s, penalty: true, %s, clusters: [{name: c, cores_per_node: 4, mem_bandwidth: 10GB/s}]}]", selection, host.openHomes()))
		broker, app := host.serve("--grid", "grid.yaml"), fmt.Sprintf(twoToANode, host.path("notes"))
		ada, bob := broker.member("lab-a"), broker.member("lab-b")
		first, second := ada.runShared(app), bob.runShared(app)
		ada.checkBill(first)
		bob.checkBill(second)
		checkTwoToANode(t, host.read("notes"))
	}
}

// runOn runs an application on a site of its own, whose one cluster has these keys.
func (s *site) runOn(cluster, app string) *command {
	s.write("grid.yaml", fmt.Sprintf("sites: [{name: s, manager: %s, spool: spool, clusters: [{name: c, mem_bandwidth: 10GB/s, %s}]}]", s.name, cluster))
	s.write("app.yaml", app)
	return s.startHere(binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")
}

// The two brokers know nothing of each other, so only the manager can keep their tasks apart.
func TestTwoBrokersKeepTheThresholdOnARealManager(t *testing.T) {
	t.Parallel()
	for cluster, real := range map[string]func(*testing.T) manager{"properties: old": realSlurm, `properties: "switch = 'sw1'"`: realOAR} {
		t.Run(cluster, func(t *testing.T) {
			t.Parallel()
			ada, bob := newSite(newUser(t), real(t)), newSite(newUser(t), real(t))
			app := fmt.Sprintf(twoToANode, ada.path("notes"))
			first, second := ada.runOn(cluster, app), bob.runOn(cluster, app)
			ada.checkBill(first)
			bob.checkBill(second)
			checkTwoToANode(t, ada.read("notes"))
		})
	}
}

func TestTasksArePinnedOnlyWhereTheClusterStatesItsBandwidth(t *testing.T) {
	t.Parallel()
	cores := min(runtime.NumCPU(), 4)
	status, _ := os.ReadFile("/proc/self/status")
	for cluster, pinned := range map[string]bool{
		fmt.Sprint("mem_bandwidth: 1GB/s, cores_per_node: ", cores):              true,
		fmt.Sprint("mem_bandwidth: 1GB/s, cores_per_node: 1, nodes: ", cores):    true,
		fmt.Sprint("mem_bandwidth: 1GB/s, cores_per_node: ", runtime.NumCPU()+1): false,
		fmt.Sprint("cores_per_node: ", cores):                                    false,
	} {
		u := newUser(t)
		u.write("grid.yaml", "sites: [{name: s, clusters: [{name: c, "+cluster+"}]}]")
		// They wait for each other, so that no two can have had one slot.
		u.runApp(fmt.Sprintf(`sweep: {n: 1..%d}
estimate: 1h
script: grep Cpus_allowed_list /proc/self/status >>~/cpus; until [ $(wc -l <~/cpus) -ge %[1]d ]; do sleep 0.05; done`, cores)).exits(0)
		lists := slices.Compact(slices.Sorted(strings.Lines(u.read("cpus"))))
		apart := len(lists) == cores && !strings.ContainsAny(u.read("cpus"), ",-")
		if free := len(lists) == 1 && strings.Contains(string(status), lists[0]); pinned && !apart || !pinned && !free {
			t.Errorf("with %s the tasks may use\n%s", cluster, u.read("cpus"))
		}
	}
}

// BenchmarkMemoryBound runs the triad example on one node: two at once, and one at a time under a threshold.
func BenchmarkMemoryBound(b *testing.B) {
	const tasks = 8
	triad := filepath.Join(b.TempDir(), "triad")
	if output, err := exec.Command(needs.Program(b, "cc"), "-O2", "-o", triad, "../../configs/examples/triad/triad.c").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for _, c := range []struct {
		manager
		variable, cluster string
		halfNode          int
	}{
		{builtinManager(), "", "cores_per_node: 2", 1},
		{manager{"slurm", "sbatch", "scancel", slurmJobs}, "GRIDBROKER_TEST_SLURM", "nodes: 1, submit_args: [--nodelist=n1]", 2},
	} {
		for _, limit := range []string{"", "lc_threshold: 1"} {
			b.Run(c.name+"/"+cmp.Or(limit, "no limit"), func(b *testing.B) {
				if c.variable != "" {
					needs.Variable(b, c.variable)
				}
				var wall, cpu float64
				for b.Loop() {
					s := newSite(newUser(b), c.manager)
					// With no bandwidth stated, the planner too takes two at once to be free of cost.
					resources := fmt.Sprint("cores: ", c.halfNode)
					if limit != "" {
						resources += ", mem_bandwidth: 10GB/s, " + limit
					}
					s.runOn(c.cluster, fmt.Sprintf("command: [%q]\nsweep: {n: 1..%d}\nestimate: 1m\nresources: {%s}", triad, tasks, resources)).exits(0)
					for task := range tasks {
						var took, used float64
						_, err := fmt.Sscanf(s.read(fmt.Sprintf("out/tasks/%d/stdout", task+1)), "%f s, %f s", &took, &used)
						s.must(err)
						wall, cpu = wall+took, cpu+used
					}
				}
				b.ReportMetric(wall/float64(tasks*b.N), "s/task")
				b.ReportMetric(cpu/float64(tasks*b.N), "cpu-s/task")
			})
		}
	}
}
