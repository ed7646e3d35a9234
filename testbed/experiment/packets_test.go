package experiment

import (
	"context"
	"errors"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

const readyPackets = "../../configs/experiments/topology-packets.yaml"

const packetIslands = twoIslands + "network_model: packets\npacket_size: 128K\n"

func TestPacketsRunBesideFlowsOnTheSameJobs(t *testing.T) {
	small := strings.NewReplacer("seeds: 4", "seeds: 2", "jobs: 60", "jobs: 25")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	files := run(t, small.Replace(packetIslands), t.TempDir())
	runtime.GOMAXPROCS(16)
	if !maps.Equal(files, run(t, small.Replace(packetIslands), t.TempDir())) {
		t.Error("the files differ between 1 and 16 threads")
	}
	alone := run(t, small.Replace(strings.Replace(packetIslands, "packets", "flows", 1)), t.TempDir())
	var byFlows, byPackets string
	for line := range strings.Lines(files["runs.csv"]) {
		if strings.Contains(line, ",flows,") {
			byFlows += strings.Replace(line, ",flows,", ",", 1)
		} else if strings.Contains(line, ",packets,") {
			byPackets += strings.Replace(line, ",packets,", ",", 1)
		}
	}
	if _, want, _ := strings.Cut(alone["runs.csv"], "\n"); byFlows != want || byPackets == want || strings.Count(byPackets, "\n") != 12 {
		t.Errorf("flows alone gave\n%s\nand both models\n%s", want, files["runs.csv"])
	}
	for _, want := range []string{"rank the selectors differently", "islands, c: flows and packets side by side", "islands, c, with flows", "islands, c, with packets"} {
		if !strings.Contains(files["report.html"], want) || strings.Contains(alone["report.html"], want) {
			t.Errorf("%q must be in the report of packets, and only there", want)
		}
	}
}

func TestPacketsWorkWithEveryTopologyPatternAndSelector(t *testing.T) {
	ready, err := os.ReadFile(readyPackets)
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range []string{"random", "pairs", "ring", "one-to-all", "all-to-all"} {
		e, err := load(t, strings.NewReplacer("jobs: 500", "jobs: 12", "64KiB", "1MiB", "all-to-all", pattern).Replace(string(ready)), Options{Seeds: 1})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := e.study.Run(t.Context(), func(study.Progress) {})
		if err != nil || len(rows) != 2*48 {
			t.Fatalf("%s gave %d rows, %v", pattern, len(rows), err)
		}
		for pair := range slices.Chunk(rows, 2) {
			if change := *pair[1].Change("dilation", pair[0]).Value; !(math.Abs(change) < 0.5) {
				t.Errorf("%v: packets change the dilation by %v", pair[1].Settings, change)
			}
		}
	}
}

func TestARunOfPacketsShowsProgressAndCanBeCancelled(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := strings.NewReplacer("[first-fit, sdm, random]", "sdm", "[easy, gang]", "gang").Replace(packetIslands)
	e, err := load(t, one, Options{Seeds: 1})
	if err != nil {
		t.Fatal(err)
	}
	var seen []Progress
	if _, err := e.Follow(t.Context(), t.TempDir(), func(p Progress) { seen = append(seen, p) }); err != nil {
		t.Fatal(err)
	}
	if len(seen) < 20 || seen[0] != (Progress{0, 2, 0}) || seen[len(seen)-1] != (Progress{2, 2, 100}) {
		t.Errorf("got %v", seen)
	}
	for i, p := range seen[1:] {
		if p.Percent < seen[i].Percent || p.Percent == 100 && p.Done < 2 {
			t.Errorf("%v follows %v", p, seen[i])
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = e.Follow(ctx, t.TempDir(), func(p Progress) {
		if p.Percent > 60 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestBadPacketsAreRefusedOnLoading(t *testing.T) {
	for _, c := range []struct {
		edits       []string
		line, cause string
	}{
		{[]string{"128K", "0"}, ":22:", "zero bytes"},
		{[]string{"128K", "0KiB"}, ":22:", "zero bytes"},
		{[]string{"128K", "1500"}, ":22:", "1500B"},
		{[]string{"128K", "2G"}, ":22:", "above the limit"},
		{[]string{"packet_size: 128K", "sample_rounds: 0"}, ":22:", "sample_rounds"},
		{[]string{"model: packets", "model: cells"}, ":21:", "use flows or packets"},
		{[]string{"network_model: packets\n", ""}, ":21:", `add "network_model: packets"`},
		{[]string{"128K", "1B"}, ":21:", "8,388,608 packets (8 messages of 1,048,576), above the limit of 5,000,000"},
		// 6 configurations x 2 x 100,000 jobs x 3 rounds x 8 messages x 16,384 packets, for each of 4 seeds.
		{[]string{"128K", "64B", "jobs: 60", "jobs: 100000"}, ":21:", "1,887,436,800,000 packets, above the limit of 1,000,000,000,000; use --seeds 2 or"},
		{[]string{"128K", "8B", "jobs: 60", "jobs: 100000"}, ":21:", "000; raise packet_size"},
	} {
		_, err := load(t, strings.NewReplacer(c.edits...).Replace(packetIslands), Options{})
		if err == nil || !strings.Contains(err.Error(), "e.yaml"+c.line) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gave %v, want %s %s", c.edits, err, c.line, c.cause)
		}
	}
}

func TestTheReadyPacketExperimentLoads(t *testing.T) {
	if e, err := Load(readyPackets, Options{}); err != nil || e.study.Configurations[0].Seeds.Count != 20 {
		t.Errorf("got %+v, %v", e, err)
	}
}
