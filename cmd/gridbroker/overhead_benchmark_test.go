//go:build linux

package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// newUserWithTwoCores has a grid of one built-in site, which behaves as on a user's own machine.
func newUserWithTwoCores(b *testing.B) *user {
	u := newUser(b)
	u.workstation = true
	u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
	return u
}

// timeToSucceed gives the time from the start of a command to its exit, however long that is.
func timeToSucceed(start func() *command) (time.Duration, *command) {
	began, c := time.Now(), start()
	c.extraPatience = 24 * time.Hour
	c.exits(0)
	return time.Since(began), c
}

// BenchmarkAgainstXargs runs tasks of `true` on two cores, from the command line to the last result.
func BenchmarkAgainstXargs(b *testing.B) {
	for _, size := range []struct {
		name  string
		tasks int
		// GNU parallel takes several times as long as the others, so it runs only the smallest size.
		withParallel bool
	}{{"10k", 10_000, true}, {"100k", 100_000, false}, {"1M", 1_000_000, false}} {
		b.Run(size.name, func(b *testing.B) {
			var ours, xargs, parallel time.Duration
			var peakKiB int64
			for b.Loop() {
				u := newUserWithTwoCores(b)
				loop := func(tasks int, runner string) time.Duration {
					took, _ := timeToSucceed(func() *command { return u.startProgram("/bin/sh", "-c", fmt.Sprintf("seq %d | %s", tasks, runner)) })
					return took
				}
				// Half before and half after, so that a drift in the machine's speed cancels out.
				xargs += loop(size.tasks/2, "xargs -P2 -I{} true")
				took, run := timeToSucceed(func() *command {
					return u.runApp(fmt.Sprintf("command: [\"true\"]\nsweep: {n: 1..%d}\n", size.tasks))
				})
				xargs += loop(size.tasks/2, "xargs -P2 -I{} true")
				ours, peakKiB = ours+took, max(peakKiB, run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				if size.withParallel {
					parallel += loop(size.tasks, needs.Program(b, "parallel")+" -j2 -N0 true")
				}
			}
			b.ReportMetric(float64(ours)/float64(xargs), "x-xargs")
			b.ReportMetric(float64(ours.Microseconds())/float64(size.tasks*b.N), "µs/task")
			b.ReportMetric(float64(xargs.Microseconds())/float64(size.tasks*b.N), "xargs-µs/task")
			if size.withParallel {
				b.ReportMetric(float64(ours)/float64(parallel), "x-parallel")
			}
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}

// The same pipeline for each tool. Each formats with the number of tasks in each of the first two stages.
const (
	pipelineApp = `
stages:
  - name: square
    sweep: {n: 1..%[1]d}
    script: echo $((PARAM_n * PARAM_n)) > square.txt
  - name: sum
    each: square
    script: cksum < inputs/square/$PARAM_n/square.txt > sum.txt
  - name: gather
    after: [sum]
    script: cat inputs/sum/{1..%[1]d}/sum.txt > all.txt
`
	pipelineSnakefile = `
rule gather:
    input: expand("made/sum/{n}/sum.txt", n=range(1, %[1]d + 1))
    output: "made/gather/1/all.txt"
    shell: "cat {input} > {output}"
rule sum:
    input: "made/square/{n}/square.txt"
    output: "made/sum/{n}/sum.txt"
    shell: "cksum < {input} > {output}"
rule square:
    output: "made/square/{n}/square.txt"
    shell: "echo $(({wildcards.n} * {wildcards.n})) > {output}"
`
)

// BenchmarkPipeline runs three stages of short tasks on two cores, beside Snakemake, and checks that both make the same files.
func BenchmarkPipeline(b *testing.B) {
	const width = 200
	var ours, theirs time.Duration
	for b.Loop() {
		u := newUserWithTwoCores(b)
		u.write("Snakefile", fmt.Sprintf(pipelineSnakefile, width))
		took, _ := timeToSucceed(func() *command { return u.snakemake("--cores", "2", "--quiet", "all", "--scheduler", "greedy") })
		theirs += took
		took, _ = timeToSucceed(func() *command { return u.runApp(fmt.Sprintf(pipelineApp, width)) })
		ours += took
		for stage, tasks := range map[string]int{"square": width, "sum": width, "gather": 1} {
			for index := 1; index <= tasks; index++ {
				u.sameFiles(fmt.Sprintf("out/tasks/%s/%d", stage, index), fmt.Sprintf("made/%s/%d", stage, index))
			}
		}
	}
	b.ReportMetric(ours.Seconds()/float64(b.N), "run-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "snakemake-s")
	b.ReportMetric(float64(ours)/float64(theirs), "x-snakemake")
}
