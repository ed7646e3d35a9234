//go:build linux

package main

import (
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// BenchmarkExec measures an exec of true on a lease that has stood by for a moment, from its start to its exit.
func BenchmarkExec(b *testing.B) {
	const execs = 15
	for _, name := range slices.Sorted(maps.Keys(places)) {
		b.Run(name, func(b *testing.B) {
			p := places[name](b)
			p.open()
			p.startExec("--", "true").exits(0)
			var times []time.Duration
			for range execs {
				time.Sleep(730 * time.Millisecond)
				began := time.Now()
				p.startExec("--", "true").exits(0)
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(times[execs/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[execs-1].Seconds()*1000, "worst-ms")
			p.run(0, "close", "1")
		})
	}
}

// BenchmarkSnakemake runs 200 short jobs on Slurm, through the profile and then with one sbatch for each.
// The floor for both is the time of Snakemake's job scripts alone, on all the cores that the nodes share.
func BenchmarkSnakemake(b *testing.B) {
	const jobs = 200
	p := places["slurm"](b)
	timed := func(folder string, run func() *command) time.Duration {
		p.write("Snakefile", snakefile(jobs, folder))
		began, snakemake := time.Now(), run()
		if err := snakemake.Wait(); err != nil {
			b.Fatalf("%v\n%s", err, snakemake.output())
		}
		return time.Since(began)
	}
	timed("local", func() *command { return p.snakemake("--cores", "2") })
	p.open()
	ours := timed("ours", func() *command { return p.throughProfile() })
	p.run(0, "close", "1")
	theirs := timed("sbatch", func() *command { return p.snakemake("--cluster", "sbatch --partition=main", "--jobs", "200") })
	p.must(os.Mkdir(p.path("scripts"), 0o755))
	timed("bare", func() *command {
		return p.snakemake("--cluster", "cp -t scripts", "--immediate-submit", "--notemp", "--jobs", "200", "--until", "square")
	})
	floor := timed("bare", func() *command {
		xargs := p.prepare("/bin/sh", "-c", "ls scripts/* | xargs -n 1 -P $(nproc) sh")
		p.must(xargs.Start())
		return xargs
	})
	p.sameFiles("ours", "local")
	b.ReportMetric(float64(len(decode[api.Receipt](p.run(0, "receipt", "1", "--json")).Leases)), "batch-jobs")
	b.ReportMetric(ours.Seconds(), "profile-s")
	b.ReportMetric(theirs.Seconds(), "sbatch-s")
	b.ReportMetric(floor.Seconds(), "floor-s")
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}
