package sites

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func load(t *testing.T, text string) (Grid, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("grid.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadGrid("grid.yaml")
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got the error %v, want one with %q", input, err, want)
	}
}

func TestLoadGridReadsEveryKeyAndFillsInDefaults(t *testing.T) {
	got, err := load(t, `
sites:
  - name: Lyon.fr
    manager: Builtin
    policy: Gang
    quantum: 30s
    bandwidth: 100MB/s
    selection: SDM
    penalty: true
    req_time: Yes
    limits: {cores: 256, walltime: 12h, queued_leases: 20}
    clusters:
      - &old {name: capricorne, nodes: 2, cores_per_node: 4, speed: 1.5, memory: 8G, mem_bandwidth: 3GB/s, disk: 1T, price: 0.10}
      - {<<: *old, name: free, price: 0}
  - name: nancy
    clusters: [{name: capricorne, cores_per_node: 8}]
`)
	want := Grid{Sites: []Site{
		{Name: "Lyon.fr", Manager: Builtin, Policy: "gang", Selection: "sdm", Penalty: true, ReqTime: true, Quantum: units.Seconds(30 * time.Second), Bandwidth: 100 * units.MBps, Limits: Limits{Cores: 256, Walltime: units.Seconds(12 * time.Hour), QueuedLeases: 20}, Clusters: []Cluster{
			{Name: "capricorne", Nodes: 2, CoresPerNode: 4, Speed: 1.5, Memory: 8 * units.GiB, MemBandwidth: 3000 * units.MBps, Disk: units.TiB, Price: units.Credit / 10},
			{Name: "free", Nodes: 2, CoresPerNode: 4, Speed: 1.5, Memory: 8 * units.GiB, MemBandwidth: 3000 * units.MBps, Disk: units.TiB},
		}},
		{Name: "nancy", Manager: Builtin, Clusters: []Cluster{{Name: "capricorne", Nodes: 1, CoresPerNode: 8, Speed: 1, Price: units.Credit}}},
	}}
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

// oneCluster ends on line 5.
const oneCluster = "sites:\n- name: a\n  clusters:\n  - name: b\n    cores_per_node: 1\n"

func TestABadGridNamesLineCauseAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"name: a":                               `grid.yaml:1: unknown key "name"; choose from "sites"`,
		"sites: []":                             "grid.yaml:1: sites: expected a list of at least one",
		"sites:\n  name: a":                     `grid.yaml:1: sites: expected a list of at least one; start each item with "- name:"`,
		"sites:\n- name: a":                     `grid.yaml:2: sites: "clusters" is missing`,
		"sites:\n- name: ../a":                  `grid.yaml:2: name: "../a" cannot be a name; use`,
		oneCluster + "- name: A":                `grid.yaml:6: name: the name "a" is used twice`,
		oneCluster + "  - name: b":              `grid.yaml:6: name: the name "b" is used twice`,
		oneCluster + "  - name: c":              `grid.yaml:6: clusters: "cores_per_node" is missing`,
		oneCluster + "  manager: pbs":           `grid.yaml:6: manager: "pbs" is unknown; use "builtin"`,
		oneCluster + "  limits: {core: 1}":      `grid.yaml:6: unknown key "core"; did you mean "cores"?`,
		oneCluster + "  limits: {cores: 0}":     "grid.yaml:6: cores: 0 is out of range",
		oneCluster + "  limits: {walltime: 12}": `grid.yaml:6: walltime: "12" has no unit`,
		oneCluster + "  limits: {walltime: 0s}": "grid.yaml:6: walltime: \"0s\" would let nothing run",
		oneCluster + "    prise: 1":             `grid.yaml:6: unknown key "prise"; did you mean "price"?`,
		oneCluster + "    price: -1":            `grid.yaml:6: price: "-1" is negative`,
		oneCluster + "    price: 0,5":           "with a decimal point",
		oneCluster + "    price: 10001":         "grid.yaml:6: price: the price must be from 0 to 10000",
		oneCluster + "    speed: 0":             "grid.yaml:6: speed: the speed must be from 0.001 to 1000",
		oneCluster + "    speed: NaN":           "grid.yaml:6: speed: the speed must be from",
		oneCluster + "    speed: fast":          `grid.yaml:6: speed: "fast" is not a number`,
		oneCluster + "    memory: 8":            `grid.yaml:6: memory: "8" has no unit`,
		oneCluster + "    nodes: 1.5":           `grid.yaml:6: nodes: "1.5" is not a whole number`,
		oneCluster + "    nodes: 1000000000000": "grid.yaml:6: nodes: 1000000000000 is out of range; give a number from 1 to 100000",
		oneCluster + "    price: {day: 2}":      "grid.yaml:6: unknown key \"day\"",
		oneCluster + "  bandwidth: 1Gb/s":       `grid.yaml:6: bandwidth: "1Gb/s" looks like bits`,
		oneCluster + "  bandwidth: 100M":        `grid.yaml:6: bandwidth: "100M" is not a rate`,
		oneCluster + "  policy: fifo":           `grid.yaml:6: policy: unknown queue policy "fifo"`,
		oneCluster + "  quantum: 1s":            `grid.yaml:6: quantum: only gang scheduling takes turns`,
		oneCluster + "  poll: 30s":              `grid.yaml:6: poll: it is for the managers oar and slurm`,
		"sites:\n- manager: oar\n  poll: 30":    `grid.yaml:3: poll: "30" has no unit`,
		"sites:\n- manager: oar\n  poll: 1h":    `grid.yaml:3: poll: the least time between two calls to the manager must be from 0s to 5m`,
		oneCluster + "  quantum: 0s":            `grid.yaml:6: quantum: the quantum must be from 100ms to`,
		oneCluster + "  selection: nearest":     `grid.yaml:6: selection: unknown node selector "nearest"`,
		oneCluster + "  selection: mc1x1":       `grid.yaml:6: selection: mc1x1 needs a torus, and the cluster "b" is none`,
		oneCluster + "  penalty: 1.2":           `grid.yaml:6: penalty: "1.2" is neither true nor false`,
		oneCluster + "    mem_bandwidth: 3000":  `grid.yaml:6: mem_bandwidth: "3000" has no unit`,
		oneCluster + "    disk: 100":            `grid.yaml:6: disk: "100" has no unit`,
	} {
		_, err := load(t, text)
		wantError(t, text, err, want)
	}
}
