//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkProgramOverSSH counts all the bytes that a first login sends to a site, for a program from plain `go build`.
func BenchmarkProgramOverSSH(b *testing.B) {
	program := filepath.Join(b.TempDir(), "gridbroker")
	if said, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	for _, tool := range []string{"xz", "gzip"} {
		b.Run(tool, func(b *testing.B) {
			for b.Loop() {
				u := newUser(b)
				far := u.loginTo(`mkfifo "$HOME/in.$$"; exec 3<&0; tee -a "$HOME/passed" <&3 >"$HOME/in.$$" & exec <"$HOME/in.$$" 3<&-`)
				u.must(os.Remove(u.path(".cache/gridbroker")))
				if tool == "xz" {
					u.must(os.Remove(u.path("bin/xz")))
				}
				u.write("grid.yaml", sshGrid)
				login := func() float64 {
					began := time.Now()
					u.startProgram(program, "sites", "--grid", "grid.yaml").exits(0)
					return time.Since(began).Seconds()
				}
				b.ReportMetric(login(), "first-login-s")
				b.ReportMetric(float64(len(far.read("passed")))/1e6, "MB-sent")
				b.ReportMetric(login(), "next-login-s")
				u.must(os.RemoveAll(far.path(".cache")))
				b.ReportMetric(login(), "next-site-s")
			}
			info, err := os.Stat(program)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(info.Size())/1e6, "MB-built")
		})
	}
}

// BenchmarkInputAgainstScp sends 2 GB to a site for 1,000 tasks. The site has the program already.
func BenchmarkInputAgainstScp(b *testing.B) {
	for b.Loop() {
		u := newUser(b)
		far := u.loginTo("")
		u.write("grid.yaml", sshGrid)
		u.run(0, "sites", "--grid", "grid.yaml")
		u.startProgram("sh", "-c", "head -c 2000000000 /dev/urandom >big && sync").exits(0)
		began := time.Now()
		u.startProgram("scp", "-O", "-F", u.path("ssh_config"), "big", "cluster:"+far.path("copy")).exits(0)
		scp := time.Since(began)
		u.must(os.Remove(far.path("copy")))

		u.write("app.yaml", "{estimate: 0.01s, sweep: {n: 1..1000}, inputs: [big], command: test -s big}")
		var ended atomic.Bool
		began = time.Now()
		run := u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
		go func() { run.end(); ended.Store(true) }()
		var first, arrived time.Time
		var here, there float64
		for tick := 0; !ended.Load(); tick++ {
			time.Sleep(20 * time.Millisecond)
			if partial, _ := filepath.Glob(far.path(sshSpools) + "/*-inputs/*/partial/*"); len(partial) > 0 && first.IsZero() {
				first = time.Now()
			} else if len(far.cached(sshSpools)) > 0 && arrived.IsZero() {
				arrived = time.Now()
			}
			// A look at all processes takes enough CPU time to slow the run.
			if tick%50 == 0 {
				here, there = max(here, u.peakMegabytes()), max(there, far.peakMegabytes())
			}
		}
		b.ReportMetric(scp.Seconds()/time.Since(began).Seconds(), "whole-run/scp-speed")
		b.ReportMetric(first.Sub(began).Seconds(), "before-s")
		b.ReportMetric(time.Since(arrived).Seconds(), "after-s")
		u.settled(u.status())
		b.ReportMetric(scp.Seconds(), "scp-s")
		b.ReportMetric(scp.Seconds()/arrived.Sub(first).Seconds(), "transfer/scp-speed")
		b.ReportMetric(here, "MB-here")
		b.ReportMetric(there, "MB-there")
	}
}

// peakMegabytes is the most memory that one of the user's processes has had.
func (u *user) peakMegabytes() (peak float64) {
	for _, p := range u.processes() {
		status, _ := os.ReadFile(fmt.Sprint("/proc/", p.pid, "/status"))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes float64
		fmt.Sscan(rest, &kilobytes)
		peak = max(peak, kilobytes/1000)
	}
	return peak
}
