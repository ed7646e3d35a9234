//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const nodeOf256M = "sites:\n  - {name: here, manager: builtin, allow: ['*'], clusters: [{name: c, cores_per_node: 4, memory: 256M}]}\n"

func TestATaskGetsWhatItPaysFor(t *testing.T) {
	t.Parallel()
	const hold100M = "dd if=/dev/zero bs=100M count=1 | "
	admin := newUser(t)
	admin.write("grid.yaml", nodeOf256M)
	broker := admin.serve("--grid", "grid.yaml")
	var runs []func()
	for account, c := range map[string]struct{ app, says string }{
		"memory": {"script: " + hold100M + "sleep 600\nresources: {memory: 32M}", "more than the 32 MiB that it asked for; ask for more"},
		"share":  {"script: " + hold100M + "sleep 600", "more than the 64 MiB that goes with its cores; ask for more"},
		"disk":   {"script: head -c 3M /dev/urandom >big; sleep 600\nresources: {disk: 1M}", "more than the 1 MiB of disk that it asked for"},
		"tmp":    {"script: head -c 3M /dev/urandom >$TMPDIR/big; sleep 600\nresources: {disk: 1M}", "more than the 1 MiB of disk that it asked for"},
		"shm":    {"script: head -c 40M /dev/zero >/dev/shm/big; sleep 600\nresources: {memory: 32M}", "more than the 32 MiB that it asked for"},
	} {
		member := broker.member(account)
		member.write("app.yaml", c.app+"\nestimate: 1m\nretries: 0\n")
		run := member.start("run", "app.yaml")
		runs = append(runs, func() { run.exits(1).says(c.says) })
	}
	// The machine's owner need not say what a task takes.
	admin.run(0, "run", "--estimate", "1m", "--", "sh", "-c", hold100M+"{ sleep 1; cat >/dev/null; }")
	for _, check := range runs {
		check()
	}
	broker.terminate(0)
}

// BenchmarkSleepingTask measures the processor time that one sleeping task costs its site in a minute, from 5 s after its start.
// Where the broker runs the site itself, all of the broker counts as the agent.
func BenchmarkSleepingTask(b *testing.B) {
	sleep := []string{"--estimate", "10m", "--", "sleep", "600"}
	ownSite := func(b *testing.B) *user {
		u := newUser(b)
		u.workstation = true
		u.write("grid.yaml", nodeOf256M)
		u.serve("--grid", "grid.yaml")
		return u
	}
	for _, c := range []struct {
		name  string
		start func(*testing.B) (site *user)
	}{
		{"serve", func(b *testing.B) *user {
			u := ownSite(b)
			u.run(0, append([]string{"submit"}, sleep...)...)
			return u
		}},
		{"exec", func(b *testing.B) *user {
			u := ownSite(b)
			id := strings.TrimSpace(u.run(0, "open", "--budget", "10").stdout.String())
			u.start(append([]string{"exec", id}, sleep...)...)
			return u
		}},
		{"agent", func(b *testing.B) *user {
			broker := newUser(b).serve("--local=false")
			site := broker.guest("--site", "here")
			site.workstation = true
			site.write("site.yaml", nodeOf256M)
			site.start("agent", "--site", "site.yaml")
			member := broker.member("lab")
			member.poll("the site", func() bool { return strings.Contains(member.run(0, "sites").output(), "here") })
			member.run(0, append([]string{"submit"}, sleep...)...)
			return site
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			site := c.start(b)
			site.waitFor("the worker", func() bool { return slices.ContainsFunc(site.processes(), process.isWorker) })
			time.Sleep(5 * time.Second)
			agent, workers := site.cpuOfSite()
			for b.Loop() {
				time.Sleep(time.Minute)
			}
			agentAfter, workersAfter := site.cpuOfSite()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((agentAfter-agent).Seconds()/float64(b.N), "agent-cpu-s/min")
			b.ReportMetric((workersAfter-workers).Seconds()/float64(b.N), "worker-cpu-s/min")
			site.kill(func(process) bool { return true })
		})
	}
}

// cpuOfSite gives the processor time of the process that runs the user's agent, and of its workers and their keepers.
func (u *user) cpuOfSite() (agent, workers time.Duration) {
	for _, p := range u.processes() {
		var clock unix.Timespec
		// This is how clock_getcpuclockid(3) names the clock of a process.
		if len(p.args) < 2 || unix.ClockGettime(int32(^p.pid<<3|2), &clock) != nil {
			continue
		}
		switch p.args[1] {
		case "worker":
			workers += time.Duration(clock.Nano())
		case "serve", "agent":
			agent += time.Duration(clock.Nano())
		}
	}
	return agent, workers
}
