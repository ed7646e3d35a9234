//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestInitThenRunPutsASweepOnOARAndSlurmThroughSSH(t *testing.T) {
	t.Parallel()
	realOAR(t)
	realSlurm(t)
	u := newUser(t)
	u.loginTo("echo Welcome; printf 'no line end'; echo 'quota: 3% used' >&2")
	u.run(0, "init", "--ssh", "cluster").says("cluster-oar", "cluster-slurm", "4 x 4 cores", "2 GPUs", "shares nodes with main", "state DOWN")
	u.run(0, "init", "--ssh", "cluster").says("kept     grid.yaml", "kept     app.yaml")
	u.run(0, "quote", "app.yaml", "--grid", "grid.yaml")

	u.write("app.yaml", `
budget: 5
sweep: {n: 1..6}
estimate: 1s
stages:
  - {name: oar, sites: [cluster-oar], script: 'echo $OAR_JOB_ID'}
  - {name: slurm, sites: [cluster-slurm], script: 'echo $SLURM_JOB_ID'}
`)
	status := decode[api.Status](u.run(0, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json"))
	if len(status.Sites) != 2 || status.Tasks.Done != 12 || status.Held != 0 {
		t.Errorf("got %+v", status)
	}
	for _, stage := range []string{"oar", "slurm"} {
		if _, err := strconv.Atoi(strings.TrimSpace(u.read("out/tasks/" + stage + "/6/stdout"))); err != nil {
			t.Errorf("a task ran in no job of %s: %v", stage, err)
		}
	}
}

func TestTasksGoOnWhileTheLaptopIsAway(t *testing.T) {
	for name, site := range map[string]func(*testing.T) manager{"builtin": func(*testing.T) manager { return builtinManager() }, "slurm": realSlurm, "oar": realOAR} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const tasks = 40
			site(t)
			u := newUser(t)
			far := u.loginTo("")
			u.write("grid.yaml", fmt.Sprintf("sites: [{name: far, ssh: cluster, manager: %s, spool: ~/spool, limits: {cores: 2}, clusters: [{name: c, cores_per_node: 2}]}]", name))
			// The estimate covers the first task's wait for the second slot. Otherwise a plan could take the others back.
			u.write("app.yaml", fmt.Sprintf(`
budget: 5
estimate: 1m
sweep: {n: 1..%d}
script: echo $PARAM_n >>%[2]s/started; until [ -e %[2]s/go ]; do sleep 0.1; done; echo $PARAM_n >>%[2]s/ran
`, tasks, far.home))
			run := u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
			u.waitFor("both slots", func() bool { return len(strings.Fields(far.read("started"))) == 2 })
			if u.kill(process.isSSH) != 1 {
				t.Fatal("there is not one link")
			}
			u.must(run.Process.Kill())
			run.end()
			far.write("go", "")
			u.waitFor("all tasks", func() bool { return len(strings.Fields(far.read("ran"))) == tasks })

			for _, r := range u.settled(decode[api.Status](u.run(0, "resume", "1", "--json"))) {
				if r.Attempts != 1 {
					t.Errorf("got %+v", r)
				}
			}
			if ran := strings.Fields(far.read("ran")); len(ran) != tasks {
				t.Errorf("tasks ran again: %v", ran)
			}
		})
	}
}

func TestACutLinkIsMadeAgainAndCtrlCStillSettles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	far := u.loginTo("")
	u.write("grid.yaml", sshGrid)
	u.write("app.yaml", fmt.Sprintf("{estimate: 1m, sweep: {n: 1..2}, script: 'touch %[1]s/began; until [ -e %[1]s/go-$PARAM_n ]; do sleep 0.1; done'}", far.home))
	run := u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	run.waitToHear("Running application")
	u.waitFor("a task", func() bool { _, err := os.Stat(far.path("began")); return err == nil })
	u.kill(process.isSSH)
	far.write("go-1", "")
	u.waitFor("a result over the new link", func() bool { return u.status().Tasks.Done == 1 })
	// A terminal signals the whole group.
	for _, p := range u.processes() {
		_ = syscall.Kill(p.pid, syscall.SIGINT) // It may have ended of another's signal.
	}
	run.exits(1).says("resume")
	u.settled(u.status())
}

func TestALargeInputTravelsOnceAndPicksUpAfterACut(t *testing.T) {
	t.Parallel()
	const size = 48 << 20
	u := newUser(t)
	// The first link ends when half of the input has passed; every link's bytes are counted.
	far := u.loginTo(`if [ -e "$HOME/cut" ]; then rm "$HOME/cut"; limit=24M; fi
mkfifo "$HOME/in.$$"; exec 3<&0; stdbuf -o0 head -c "${limit:-1G}" <&3 | tee -a "$HOME/passed" >"$HOME/in.$$" & exec <"$HOME/in.$$" 3<&-`)
	u.write("grid.yaml", sshGrid)
	u.run(0, "sites", "--grid", "grid.yaml")
	u.must(os.Remove(far.path("passed")))
	far.write("cut", "")
	u.write("big", strings.Repeat("0123456789abcdef", size/16))
	u.write("app.yaml", "{estimate: 1s, sweep: {n: 1..20}, inputs: [big], command: wc -c big}")
	u.run(0, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	u.write("grid.yaml", strings.Replace(sshGrid, "name: c,", "name: c, price: 2,", 1))
	u.run(0, "run", "app.yaml", "--grid", "grid.yaml")
	if passed := len(far.read("passed")); passed < size || passed > size+size/8 || !strings.HasPrefix(u.read("out/tasks/20/stdout"), strconv.Itoa(size)) {
		t.Errorf("%d bytes passed for an input of %d, and a task printed %q", passed, size, u.read("out/tasks/20/stdout"))
	}

	u.run(0, "clean", "1").says("1 application: 0 B")
	u.run(0, "clean", "2", "--dry-run").says("Would clean far: 48 MiB")
	if len(far.cached(sshSpools)) != 1 {
		t.Error("an input that application 2 needs is gone")
	}
	u.run(0, "clean", "--older-than", "0s").says("1 application: 48 MiB", "Cleaned far: 48 MiB")
	if left := far.cached(sshSpools); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
	u.run(0, "fetch", "1")
}

func TestWhatKeepsSSHFromWorkingIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	far := u.loginTo(`. "$HOME/trouble"`)
	u.write("app.yaml", "{estimate: 1s, command: 'true'}")
	try := func(exitCode int, keys, trouble string, phrases ...string) {
		t.Helper()
		far.write("trouble", trouble)
		u.write("grid.yaml", "sites: [{name: far, clusters: [{name: c, cores_per_node: 1}], "+keys+"}]")
		u.run(exitCode, "run", "app.yaml", "--grid", "grid.yaml").says(phrases...)
	}
	try(2, "ssh: closed", "", "site far", "Connection refused", "check the host")
	try(2, "ssh: locked", "", "Permission denied (publickey)", "refuses the key")
	try(2, "ssh: cluster, ssh_args: [-o, HostKeyAlias=unknown]", "", "Host key verification failed")
	try(2, "ssh: cluster", "ulimit -f 100; trap '' XFSZ", "could not be copied", "quota there is full")
	far.write("fake/uname", "#!/bin/sh\necho Linux ppc64le\n")
	u.must(os.Chmod(far.path("fake/uname"), 0o755))
	try(2, "ssh: cluster", `PATH=$HOME/fake:$PATH`, "it runs linux/ppc64le", "gridbroker-linux-ppc64le")
	try(2, "ssh: cluster", "echo 'This account has expired.'; exit 1", "ssh cluster")
	try(2, "ssh: cluster, spool: /proc/spool", "", "/proc/spool")
	try(2, "ssh: '-oProxyCommand=touch hit'", "", "grid.yaml:1", "is not a host")
	try(2, "ssh: 'a;touch hit'", "", "is not a host")
	try(2, "ssh: cluster, ssh_args: [locked]", "", "is not one option of ssh")
	try(0, "ssh: cluster, spool: '~/a b;`touch hit`'", "")
	if hits, _ := filepath.Glob(filepath.Dir(u.home) + "/*/hit"); len(hits) > 0 {
		t.Errorf("a shell read a value: %v", hits)
	}

	u.write("grid.yaml", "sites: [{name: down, ssh: closed, clusters: [{name: c, cores_per_node: 1}]}, {name: up, ssh: cluster, clusters: [{name: c, cores_per_node: 1}]}]")
	u.run(0, "run", "app.yaml", "--grid", "grid.yaml").says("warning: down is left out", "Connection refused")

	u.write("big", strings.Repeat("x", 1<<20))
	u.write("app.yaml", "{estimate: 1s, command: 'true', inputs: [big]}")
	try(1, "ssh: cluster", "ulimit -f 100", "file too large")
	if status := decode[api.Status](u.run(0, "status", "3", "--json")); status.Spent != 0 {
		t.Errorf("got %+v", status)
	}
}
