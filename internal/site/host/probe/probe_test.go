package probe

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/units"
)

func TestTheLadderIsShortOnLargeHosts(t *testing.T) {
	for host, want := range map[[2]int][]int{
		{1, 1}:    {1},
		{6, 3}:    {1, 2, 3, 4, 5, 6},
		{192, 96}: {1, 2, 4, 8, 16, 32, 64, 96, 128, 192},
	} {
		if got := threadCounts(host[0], host[1]); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", host, got, want)
		}
	}
}

func TestThreadsSpreadOverNUMANodesAndThenHyperthreads(t *testing.T) {
	var cpus []hostcpu.CPU
	for id := range 8 {
		cpus = append(cpus, hostcpu.CPU{ID: id, NUMA: id / 4, Core: id &^ 1})
	}
	var got []int
	for _, cpu := range spread(cpus) {
		got = append(got, cpu.ID)
	}
	if want := []int{0, 4, 2, 6, 1, 5, 3, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestArraysPassTheCachesAndFitInMemory(t *testing.T) {
	for _, c := range []struct {
		cache, available, want units.Bytes
		cramped                bool
	}{
		{256 * units.MiB, 64 * units.GiB, units.GiB, false},
		{0, 64 * units.GiB, 128 * units.MiB, false},
		{8 * units.MiB, 384 * units.MiB, 64 * units.MiB, false},
		{32 * units.MiB, 384 * units.MiB, 64 * units.MiB, true},
	} {
		if got, cramped := arraySize(c.cache, c.available); got != c.want || cramped != c.cramped {
			t.Errorf("%+v: got %v, %v", c, got, cramped)
		}
	}
}

func TestMemoryKeepsToTheLimitsOfAJob(t *testing.T) {
	const usage = "MemTotal:  16777216 kB\nMemAvailable:   4194304 kB\n"
	for want, files := range map[memory]map[string]string{
		{16 * units.GiB, 16 * units.GiB}: {},
		{8 * units.GiB, 4 * units.GiB}: {
			"proc/meminfo": usage, "proc/self/cgroup": "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n", "sys/fs/cgroup/job/memory.max": "8589934592\n",
		},
		{units.GiB, units.GiB}: {
			"proc/meminfo": usage, "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/job\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1073741824\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memoryOf(root, 16*units.GiB); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTriadComputesEveryElement(t *testing.T) {
	a := make([]float64, 8)
	triad(a, []float64{1, 2, 3, 4, 5, 6, 7, 8}, []float64{8, 7, 6, 5, 4, 3, 2, 1}, 10)
	if want := []float64{81, 72, 63, 54, 45, 36, 27, 18}; !slices.Equal(a, want) {
		t.Errorf("got %v", a)
	}
}

func TestAMeasurementCanBeInterrupted(t *testing.T) {
	cpus, err := hostcpu.Usable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := measureTriad(ctx, cpus, units.MiB, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
