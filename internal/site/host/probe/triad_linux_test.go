package probe

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/units"
)

// BenchmarkTriadAgainstC takes turns with a C loop, on the same processors and over arrays of the same size.
func BenchmarkTriadAgainstC(b *testing.B) {
	program := filepath.Join(b.TempDir(), "triad")
	if out, err := exec.Command(needs.Program(b, "gcc"), "-O2", "-pthread", "-o", program, "testdata/triad.c").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	all, err := hostcpu.Usable()
	if err != nil {
		b.Fatal(err)
	}
	for _, threads := range slices.Compact([]int{1, len(all)}) {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			cpus := spread(all)[:threads]
			array, _ := arraySize(hostcpu.CacheSize(cpus), units.MaxBytes)
			var ours, theirs units.Bandwidth
			for b.Loop() {
				measured, err := measureTriad(b.Context(), cpus, array, timeForPasses)
				if err != nil {
					b.Fatal(err)
				}
				ours, theirs = max(ours, measured), max(theirs, triadInC(b, program, cpus, array))
			}
			b.ReportMetric(float64(ours/units.MBps), "probe-MB/s")
			b.ReportMetric(float64(theirs/units.MBps), "C-MB/s")
			b.ReportMetric(float64(ours)/float64(theirs), "probe/C")
		})
	}
}

func triadInC(b *testing.B, program string, cpus []hostcpu.CPU, array units.Bytes) (bandwidth units.Bandwidth) {
	args := []string{fmt.Sprint(int64(array / elementSize))}
	for _, cpu := range cpus {
		args = append(args, fmt.Sprint(cpu.ID))
	}
	out, err := exec.Command(program, args...).Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &bandwidth)
	}
	if err != nil {
		b.Fatal(err)
	}
	return bandwidth
}
