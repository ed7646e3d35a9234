package experiment

import (
	"maps"
	"runtime"
	"strings"
	"testing"
)

const smallBandwidth = `kind: bandwidth
cluster: {nodes: 2, cores_per_node: 4, mem_bandwidth: 3GB/s}
thresholds: [1.2]
penalty: true
jobs: 12
mean_gap: 1m
mixes: {name: m, high: 100}
applications:
  high: [{name: a, tasks: 2, time: 20m, mem_bandwidth: 1700MB/s}, {name: b, tasks: 1, time: 9m, mem_bandwidth: 1GB/s}]
seeds: 3
`

func TestBandwidthGivesTheSameBytesOnOneAndSixteenThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := run(t, smallBandwidth, t.TempDir())
	runtime.GOMAXPROCS(16)
	if !maps.Equal(alone, run(t, smallBandwidth, t.TempDir())) {
		t.Error("the files differ")
	}
	for _, name := range []string{
		"mix-1-consumable.swf", "mix-1-less-consume-1.2-penalty.swf", "mix-1-consumable.prv", "mix-1-consumable.pcf", "mix-1-less-consume-1.2-penalty.row",
		"section-03-jobs.svg", "section-03-nodes.svg", "section-04-cores.svg",
	} {
		if alone[name] == "" {
			t.Errorf("there is no %s", name)
		}
	}
}

func TestBandwidthWithEveryJobRefusedSaysSo(t *testing.T) {
	page := run(t, strings.Replace(smallBandwidth, "3GB/s", "1MB/s", 1), t.TempDir())["report.html"]
	if !strings.Contains(page, "accepts 0 of the 12 jobs") || strings.Contains(page, "NaN") {
		t.Error(page)
	}
}

func TestBadBandwidthFilesNameTheLine(t *testing.T) {
	for _, c := range [][4]string{
		{"[1.2]", "[0.9]", "e.yaml:3", "not from 1"},
		{"3GB/s", "3000", "e.yaml:2", "no unit"},
		{"1700MB/s", "1700", "e.yaml:9", "no unit"},
		{"high: 100", "high: 90", "e.yaml:7", "add up to 90"},
		{"high: 100", "low: 100", "e.yaml:", "no such application"},
		{"jobs: 12\n", "", "e.yaml", `"jobs" is missing`},
	} {
		_, err := load(t, strings.Replace(smallBandwidth, c[0], c[1], 1), Options{})
		if err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s: %v", c[1], err)
		}
	}
	if _, err := Load("../../configs/experiments/bandwidth.yaml", Options{}); err != nil {
		t.Error(err)
	}
}
