package cli

import (
	"reflect"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/host/probe"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestAProbesEntryCanBeAppendedToAGrid(t *testing.T) {
	t.Chdir(t.TempDir())
	entry := probeReport{clusterName("node-7.example.org"), probe.Host{
		Cores: 2, PhysicalCores: 1, NUMANodes: 1, Memory: 8*units.GiB + 5, Bandwidth: 9000*units.MBps + 5,
		Ladder: []probe.Step{{Threads: 1, Bandwidth: 6000 * units.MBps}, {Threads: 2, Bandwidth: 9000 * units.MBps, Array: units.MiB, Cramped: true}},
	}}.entry()
	wantText(t, entry, "9000           4500  may be too high")
	write(t, "grid.yaml", "sites:\n  - name: lab\n    clusters:\n"+entry)
	grid, err := sites.LoadGrid("grid.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := sites.Cluster{Name: "node-7", Nodes: 1, CoresPerNode: 2, Memory: 8 * units.GiB, MemBandwidth: 9000 * units.MBps, Speed: 1, Price: units.Credit}
	if got := grid.Sites[0].Clusters[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
