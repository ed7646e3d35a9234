package grid5000

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func nodeFile(uid string, gibibytes int, onSwitch, more string) string {
	return fmt.Sprintf(`{"uid": %q, "architecture": {"nb_cores": 8}, "main_memory": {"ram_size": %d}, "processor": {"clock_speed": 2.5e9},
		"storage_devices": [{"size": 9e12, "reservation": true}, {"size": 107374182500}],
		"network_adapters": [{"mounted": false, "switch": "admin", "rate": 1e11}, {"mounted": true, "switch": %q, "rate": 1e10}]%s}`,
		uid, gibibytes<<30, onSwitch, more)
}

// checkout has the switches left and right on the router gw, which also has admin.
func checkout(t *testing.T, more map[string]string) string {
	root := t.TempDir()
	files := map[string]string{
		"network_equipments/gw.json": `{"uid": "gw", "channels": {"lag1": {"uid": "left", "rate": 8e10}},
			"linecards": [{}, {"rate": 1e10, "ports": [{}, {"uid": "lag1"}, {"uid": "lag1"}, {"uid": "right"}, {"uid": "right"}, {"uid": "admin"}]}]}`,
		"network_equipments/left.json":  `{"uid": "left"}`,
		"network_equipments/right.json": `{"uid": "right", "linecards": [{"ports": [{"uid": "gw", "rate": 1e11}]}]}`,
		"network_equipments/admin.json": `{"uid": "admin"}`,
		"clusters/a/nodes/a-1.json":     nodeFile("a-1", 64, "left", `, "status": "retired"`),
		"clusters/a/nodes/a-2.json":     nodeFile("a-2", 32, "left", ""),
		"clusters/a/nodes/a-3.json":     nodeFile("a-3", 64, "left", ""),
		"clusters/a/nodes/a-10.json":    nodeFile("a-10", 64, "right", ""),
		"clusters/b/nodes/b-1.json":     nodeFile("b-1", 64, "left", ""),
		"clusters/b/nodes/b-2.json":     nodeFile("b-2", 64, "island", ""),
		"clusters/c/nodes/c-1.json":     `{"uid": "c-1"}`,
	}
	for _, some := range []map[string]string{files, more} {
		for name, text := range some {
			path := filepath.Join(root, "data/grid5000/sites/metz", name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return root
}

// mustImport also checks that the file loads as the grid that was imported.
func mustImport(t *testing.T, root string) Testbed {
	t.Helper()
	testbed, err := Import(root)
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "grid.yaml")
	if err := testbed.WriteYAML(&text); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	if loaded, err := sites.LoadGrid(path); err != nil || !reflect.DeepEqual(loaded, testbed.Grid) {
		t.Fatalf("%s\nloads as %+v, %v", &text, loaded, err)
	}
	return testbed
}

func TestImportKeepsWhatItCanAndReportsTheRest(t *testing.T) {
	const tenGigabit = 1250 * units.MBps
	cluster := func(name string, nodes int, memory units.Bytes, network *topology.Spec) sites.Cluster {
		return sites.Cluster{Name: name, Nodes: nodes, CoresPerNode: 8, Memory: memory, Disk: 100 * units.GiB, Speed: 1.25, Price: units.Credit, Topology: network}
	}
	want := Testbed{
		Grid: sites.Grid{Sites: []sites.Site{{Name: "metz", Manager: sites.Builtin, Clusters: []sites.Cluster{
			cluster("a", 2, 64*units.GiB, &topology.Spec{Kind: topology.Edges, Switches: []string{"gw", "left", "right"}, Links: []topology.Link{
				{From: "a-1", To: "left", Rate: tenGigabit}, {From: "a-2", To: "right", Rate: tenGigabit},
				{From: "gw", To: "left", Rate: 8 * tenGigabit}, {From: "gw", To: "right", Rate: 2 * tenGigabit},
			}}),
			cluster("a.2", 1, 32*units.GiB, &topology.Spec{Kind: topology.Star, Rate: tenGigabit}),
			cluster("b", 2, 64*units.GiB, nil),
		}}}},
		Notes: []string{
			"metz/a: retired, so left out: a-1",
			"metz/a: other cores, memory or clock, so now the cluster a.2: a-2",
			"metz/b: no topology, as no link is described between its switches island and left",
			"metz/c: no cores, memory or clock speed given, so left out: c-1",
			"metz/c: left out, as it has no node in service",
		},
	}
	root := checkout(t, nil)
	t.Chdir(filepath.Join(root, "data/grid5000/sites/metz"))
	for _, folder := range []string{root, root + "/data", root + "/data/grid5000/", "..", "."} {
		if got := mustImport(t, folder); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v\nwant %+v", folder, got, want)
		}
	}
}

func TestImportRefusesWhatItCannotRead(t *testing.T) {
	for want, root := range map[string]string{
		"has no folder like sites/SITE/clusters": t.TempDir(),
		"a-2.json: unexpected end":               checkout(t, map[string]string{"clusters/a/nodes/a-2.json": "{"}),
		`"x y" cannot be a name`:                 checkout(t, map[string]string{"clusters/x y/nodes/x-1.json": nodeFile("x-1", 1, "left", "")}),
	} {
		if _, err := Import(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestTheSampleAgreesWithTheTableOfClusters(t *testing.T) {
	folder := filepath.Join(needs.Data(t), "grid5000")
	text, err := os.ReadFile(filepath.Join(folder, "clusters-2026.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, site := range mustImport(t, filepath.Join(folder, "reference-sample")).Grid.Sites {
		var got, want []string
		for _, c := range site.Clusters {
			got = append(got, fmt.Sprintln(c.Name, c.Nodes, c.CoresPerNode, int(c.Memory/units.GiB), 2*c.Speed, int(c.Topology.Rate/(125*units.MBps))))
		}
		for _, row := range rows {
			column := func(name string) string { return row[slices.Index(rows[0], name)] }
			if column("site") == site.Name {
				want = append(want, fmt.Sprintln(column("cluster"), column("nodes"), column("cores_per_node"), column("mem_gb"), column("clock_ghz"), column("network_rate_gbps")))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", site.Name, got, want)
		}
	}
}
