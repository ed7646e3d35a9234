package builtin

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func measuredSite(nodes, cores int) sites.Site {
	return sites.Site{Name: "s", Clusters: []sites.Cluster{{Name: "c", Nodes: nodes, CoresPerNode: cores, MemBandwidth: units.MBps}}}
}

func TestNodesFallOnSocketsAndCoresOnCores(t *testing.T) {
	// Two sockets of two cores, whose second hyperthreads are 4 to 7.
	var host []hostcpu.CPU
	for _, id := range []int{0, 4, 2, 6, 1, 5, 3, 7} {
		host = append(host, hostcpu.CPU{ID: id})
	}
	start := schedule.Start{Job: agent.Job{Cluster: "c"}, Nodes: []string{"c-1", "c-2"}, Cores: 1}
	for policy, want := range map[oar.Policy]string{oar.EASY: "[2 1]", oar.Gang: "[0 2 1 3]"} {
		site := measuredSite(2, 2)
		site.Policy = policy
		if got := newPins(site, host).choose(start, map[string]*run{"other": {cpus: []int{0}}}); fmt.Sprint(got) != want {
			t.Errorf("under %s it gets %v, want %s", policy, got, want)
		}
	}
}

func TestALaterDriverKnowsWhichProcessorsAreTaken(t *testing.T) {
	cores := min(runtime.NumCPU(), 3)
	var jobs []agent.Job
	var cpus []int
	for range cores {
		d, err := New(measuredSite(1, cores))
		must(t, err)
		_, err = d.List(t.Context(), jobs)
		must(t, err)
		job := submit(t, d, untilReleased)
		jobs, cpus = append(jobs, job), append(cpus, spool.CPUs(job.Folder)...)
		d.Close()
	}
	if len(cpus) != cores || len(slices.Compact(slices.Sorted(slices.Values(cpus)))) != cores {
		t.Errorf("%d jobs of one core have the processors %v", cores, cpus)
	}
}

func TestNodesShareTheDiskOfASpoolThatIsYetToBeMade(t *testing.T) {
	one, many := measuredSite(1, 1), measuredSite(100, 1)
	one.Spool = t.TempDir()
	many.Spool = filepath.Join(one.Spool, "not", "yet")
	// Others write meanwhile.
	if whole, part := diskOfNode(one), diskOfNode(many); part < whole/200 || part > whole/50 || whole == 0 {
		t.Errorf("one node has %v, and each of 100 has %v", whole, part)
	}
}
