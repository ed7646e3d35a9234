package schedule

import (
	"errors"
	"testing"

	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func startsOn(t *testing.T, described sites.Site, jobs ...agent.Job) []Start {
	t.Helper()
	site, err := New(Options{Site: described})
	if err != nil {
		t.Fatal(err)
	}
	for _, job := range jobs {
		err = errors.Join(err, site.Submit(at(0), job))
	}
	if err != nil {
		t.Fatal(err)
	}
	return site.Schedule(at(0))
}

func TestJobsArePlacedByBandwidth(t *testing.T) {
	draws := func(tag string, threshold units.Slowdown) agent.Job {
		job := ask(tag, "c", 1, 0, 10)
		job.Resources.Bandwidth, job.Threshold = 600*units.MBps, threshold
		return job
	}
	site := sites.Site{Clusters: []sites.Cluster{{Name: "c", Nodes: 2, CoresPerNode: 4, MemBandwidth: 1000 * units.MBps}}}
	jobs := []agent.Job{draws("strict", 1), draws("lax", 1.2), draws("third", 1.2)}
	wantStarts(t, startsOn(t, site, jobs...), "strict@c-1", "lax@c-2")
	site.Penalty = true
	wantStarts(t, startsOn(t, site, jobs...), "strict@c-1", "lax@c-2", "third@c-2")
}

func TestAJobStaysUnderOneSwitchIfOneCanHoldIt(t *testing.T) {
	cluster := sites.Cluster{Name: "c", Nodes: 4, CoresPerNode: 1}
	cluster.Topology = new(topology.FromSwitches(cluster.NodeNames(), []string{"left", "left", "right", "right"}))
	site, single, wide := sites.Site{Clusters: []sites.Cluster{cluster}}, ask("single", "c", 1, 0, 10), ask("wide", "c", 1, 0, 10)
	wide.Nodes = 2
	wantStarts(t, startsOn(t, site, single, wide), "single@c-1", "wide@c-3+c-4")
	wide.Nodes = 3
	wantStarts(t, startsOn(t, site, single, wide), "single@c-1", "wide@c-2+c-3+c-4")
}

func TestAJobStaysInOneFabric(t *testing.T) {
	spec, hosts, err := topology.ParseSlurm("SwitchName=a Nodes=n1\nSwitchName=b Nodes=n[2-3]\nSwitchName=c Nodes=n[4-5]\nSwitchName=top Switches=b,c")
	if err != nil {
		t.Fatal(err)
	}
	described := sites.Site{Clusters: []sites.Cluster{{Name: "c", Nodes: 5, CoresPerNode: 1, Hosts: hosts, Topology: &spec}}}
	wide := ask("wide", "c", 1, 0, 10)
	wide.Nodes = 3
	wantStarts(t, startsOn(t, described, wide), "wide@n2+n3+n4")
	if offered := (Options{}).capacity(described.Clusters[0]); len(offered.Nodes) != 5 || offered.MaxNodes != 4 {
		t.Errorf("it offers %+v", offered)
	}
}
