package experiment

import (
	"encoding/json"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

const readyTopology = "../../configs/experiments/topology.yaml"

// twoIslands has its odd nodes on one switch, its even nodes on another, and a slow link between the two.
const twoIslands = `kind: topology
seeds: 4
clusters: {name: c, nodes: 4, cores: 1}
networks:
  - name: islands
    selectors: [first-fit, sdm, random]
    topology:
      switches: [odd, even]
      links:
        - [node-1, odd]
        - [node-2, even]
        - [node-3, odd]
        - [node-4, even]
        - [odd, even, 10MB/s]
policies: [easy, gang]
jobs: 60
loads: 0.2
pattern: random
compute: 1s
message: 1M
`

func TestNearNodesSpareASlowLink(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	files := run(t, twoIslands, t.TempDir())
	runtime.GOMAXPROCS(16)
	if !maps.Equal(files, run(t, twoIslands, t.TempDir())) {
		t.Error("the files differ between 1 and 16 threads")
	}
	var summary struct {
		Rows []struct {
			Selector string
			Dilation float64
			Spread   float64 `json:"mean_spread"`
		}
	}
	if err := json.Unmarshal([]byte(files["summary.json"]), &summary); err != nil || len(summary.Rows) != 6 {
		t.Fatalf("got %+v, %v", summary, err)
	}
	if first, sdm := summary.Rows[0], summary.Rows[1]; sdm.Selector != "sdm" || sdm.Spread >= first.Spread || sdm.Dilation >= first.Dilation || sdm.Dilation <= 1 {
		t.Errorf("got %+v and %+v", first, sdm)
	}
	if table := files["section-01-table.csv"]; !strings.Contains(table, "\nsdm,'-") || files["section-03-contention.svg"] == "" {
		t.Errorf("a plot is missing, or sdm gains nothing in:\n%s", table)
	}
}

func TestALoneNodeGivesACleanReport(t *testing.T) {
	const lone = "kind: topology\nclusters: {name: c, nodes: 1, cores: 1}\nnetworks: {name: n, topology: star, selectors: sdm}\n" +
		"policies: fcfs\njobs: 1\nloads: 1\npattern: ring\ncompute: 1s\nmessage: 0K\n"
	files := run(t, lone, t.TempDir())
	if !strings.Contains(files["summary.json"], `"link_contention": null`) {
		t.Errorf("got %s", files["summary.json"])
	}
	for name, content := range files {
		if name != "report.html" && (strings.Contains(content, "NaN") || strings.Contains(content, "Inf")) {
			t.Errorf("%s is:\n%s", name, content)
		}
	}
}

func TestATopologyFileIsToldWhereItIsWrong(t *testing.T) {
	for _, c := range []struct{ sound, faulty, line, cause string }{
		{"        - [odd, even, 10MB/s]\n", "", ":7:", "disconnected"},
		{"node-4", "node-5", ":13:", `"node-5" is not a node`},
		{"10MB/s", "10", ":14:", "has no unit"},
		{"sdm", "mc1x1", ":6:", "torus"},
		{"sdm", "smd", ":6:", "unknown node selector"},
		{"cores: 1", "cores: 1, speed: [1, 0]", ":3:", "not a speed"},
		{"cores: 1", "cores: [1, 1, 1, 1, 1]", ":3:", "more than its 4 nodes"},
		{"pattern: random", "pattern: mesh", ":18:", "unknown pattern"},
		{"compute: 1s", "compute: 0s", ":19:", "more than zero"},
		{"message: 1M", "", ":1:", `"message" is missing`},
		{"kind: topology", "kind: network", ":1:", "not a kind of experiment"},
		{"kind: topology\n", "", ":1:", `add "kind: topology"`},
	} {
		_, err := load(t, strings.Replace(twoIslands, c.sound, c.faulty, 1), Options{})
		if err == nil || !strings.Contains(err.Error(), "e.yaml"+c.line) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gave %v, want %s %s", c.faulty, err, c.line, c.cause)
		}
	}
	if _, err := Load(readyTopology, Options{Trace: "log.swf"}); err == nil || !strings.Contains(err.Error(), "leave out --trace") {
		t.Errorf("--trace gave %v", err)
	}
}

func TestTheReadyTopologyExperimentLoads(t *testing.T) {
	if e, err := Load(readyTopology, Options{}); err != nil || e.study.Configurations[0].Seeds.Count != 100 {
		t.Errorf("got %+v, %v", e, err)
	}
}

// BenchmarkTopology runs one seed of the ready experiment, and writes no report.
func BenchmarkTopology(b *testing.B) {
	e, err := Load(readyTopology, Options{Seeds: 1})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := e.study.Run(b.Context(), func(study.Progress) {}); err != nil {
			b.Fatal(err)
		}
	}
}
