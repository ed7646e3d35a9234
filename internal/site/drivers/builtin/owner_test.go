package builtin

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// onWorkstation gives a driver on a host of 8 cores and 16G, of which the owner uses what use points to.
func onWorkstation(t *testing.T, site sites.Site, gridCores int, use *process.Others) *Driver {
	site.Clusters[0].Name, site.Clusters[0].Memory = "c", 8*units.GiB
	d, err := New(site)
	must(t, err)
	t.Cleanup(d.Close)
	d.cpus, d.memory = make([]hostcpu.CPU, 8), 16*units.GiB
	d.ShareHost(gridCores)
	if d.owner != nil {
		d.owner.measure = func(context.Context) process.Others { return *use }
	}
	return d
}

func sized(nodes, cores int) sites.Site {
	return sites.Site{Clusters: []sites.Cluster{{Nodes: nodes, CoresPerNode: cores}}}
}

func TestOnlyWhatTheOwnerLeavesIsOffered(t *testing.T) {
	limited, auctioned := sized(1, 64), sized(1, 8)
	limited.Limits.Cores = 4
	auctioned.Clusters[0].Tariff = market.Tariff{Auction: 60}
	for name, c := range map[string]struct {
		site      sites.Site
		gridCores int
		use       process.Others
		want      string
	}{
		"a little use":             {sized(1, 8), 8, process.Others{Cores: 0.5}, ""},
		"whole nodes stay free":    {sized(2, 4), 8, process.Others{Cores: 4.7}, "c-1: 1 for 1m0s; c-2: 4 for 1m0s"},
		"cores that are not sold":  {sized(1, 4), 4, process.Others{Cores: 4}, ""},
		"two sites share the rest": {sized(1, 4), 8, process.Others{Cores: 4}, "c-1: 2 for 1m0s"},
		"a limit on cores":         {limited, 4, process.Others{Cores: 6}, "c-1: 62 for 1m0s"},
		"one core is always sold":  {sized(1, 8), 8, process.Others{Cores: 42}, "c-1: 1 for 1s; c-1: 7 for 1m0s"},
		"an auction goes on":       {auctioned, 8, process.Others{Cores: 3}, ""},
		"memory":                   {sized(1, 8), 8, process.Others{Memory: 11 * units.GiB}, "c-1: 0 and 3 GiB for 1m0s"},
		"a grid that oversells":    {sized(1, 4), 12, process.Others{Cores: 42}, ""},
	} {
		capacities, err := onWorkstation(t, c.site, c.gridCores, &c.use).Describe(t.Context())
		must(t, err)
		var uses []string
		for _, node := range capacities[0].Nodes {
			for _, use := range node.Busy {
				text := fmt.Sprintf("%s: %d and %d GiB for %v", node.Name, use.Cores, use.Memory/units.GiB, use.For)
				uses = append(uses, strings.Replace(text, " and 0 GiB", "", 1))
			}
		}
		if got := strings.Join(uses, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAJobWaitsForTheOwnerToLeave(t *testing.T) {
	use := process.Others{Cores: 7}
	d := onWorkstation(t, sized(1, 8), 8, &use)
	stateOf := func(job agent.Job) agent.JobStatus {
		_, err := d.Describe(t.Context())
		must(t, err)
		statuses, err := d.List(t.Context(), []agent.Job{job})
		must(t, err)
		return append(statuses, agent.JobStatus{})[0]
	}
	stateOf(agent.Job{Tag: "none"})
	first, second := submit(t, d, untilReleased), submit(t, d, untilReleased)
	if got := stateOf(second); stateOf(first).State != agent.JobRunning || got.State != agent.JobQueued || !strings.Contains(got.Reason, "owner") {
		t.Errorf("beside the owner the jobs are %+v and %+v", stateOf(first), got)
	}
	use.Cores = 0
	if got := stateOf(second); got.State != agent.JobRunning || d.owner.since != (time.Time{}) {
		t.Errorf("once the owner has left, it is %+v", got)
	}
}
