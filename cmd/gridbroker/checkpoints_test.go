//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// counter adds up the numbers to its argument, four a second, and prints each. If the file "hold" is in the folder that it is given, it waits before the last.
const counter = `#!/bin/bash
stop=; trap 'stop=1' USR1
n=0; sum=0; [ ! -e state.ck ] || read n sum < state.ck
echo $GRIDBROKER_SITE >> sites
while [ $n -lt $1 ]; do
  if [ $stop ]; then echo $n $sum > state.ck; exit 0; fi
  sleep 0.25
  [ $((n + 1)) = $1 -a -e "$2/hold" ] || { n=$((n + 1)); sum=$((sum + n)); echo $n; }
done
echo $sum > sum
`

// writeCounter writes an application whose script goes wrong if it runs on after the counter has only saved.
func (u *user) writeCounter(to int, checkpoint string) {
	u.write("counter", counter)
	u.must(os.Chmod(u.path("counter"), 0o755))
	u.write("app.yaml", fmt.Sprintf("script: ./counter %d %s; mv sum answer; rm -f state.ck\ninputs: [counter]\noutputs: [answer, sites]\nestimate: %dms\n"+
		"checkpoint: {files: [state.ck], signal: USR1, %s}\n", to, u.home, 250*to, checkpoint))
}

// checkCounted checks the answer, and that each number was printed once. It gives the site of each part.
func (u *user) checkCounted(status api.Status, to int) (sites []string) {
	u.Helper()
	var lines strings.Builder
	for n := 1; n <= to; n++ {
		fmt.Fprintln(&lines, n)
	}
	u.wantFile("out/tasks/1/answer", fmt.Sprintln(to*(to+1)/2))
	u.wantFile("out/tasks/1/stdout", lines.String())
	if row := u.settled(status)[0]; row.Attempts < 2 || u.runtimes()[1] < float64(to)/4 || len(u.storedOutputs()) > 0 {
		u.Errorf("the row is %+v after %v s, and the broker keeps %v", row, u.runtimes()[1], u.storedOutputs())
	}
	return strings.Fields(u.read("out/tasks/1/sites"))
}

// storedOutputs lists the large files of the first application. The counter has none but its checkpoints.
func (u *user) storedOutputs() (found []string) {
	_ = filepath.WalkDir(u.home, func(name string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(filepath.Dir(name), "/outputs/1") {
			found = append(found, name)
		}
		return nil
	})
	return found
}

func TestATaskThreeTimesAsLongAsALeaseRunsOnSlurmAndThenOnOAR(t *testing.T) {
	t.Parallel()
	u, oarManager := newUser(t), realOAR(t)
	slurm := newSite(u, realSlurm(t))
	u.must(os.Remove(u.path("bin")))
	oar := newSite(u, oarManager)
	u.writeCounter(72, "grace: 2s")
	for _, s := range []*site{slurm, oar} {
		u.write(s.name+".yaml", "sites: ["+strings.Replace(s.describe("limits: {walltime: 6s}"), "spool: spool", "spool: spool-"+s.name, 1)+"]")
	}
	u.write("hold", "")
	run := slurm.startHere(binary, "run", "app.yaml", "--grid", "slurm.yaml", "--out", "out", "--json")
	// Slurm's leases follow each other faster, so it gets most of the work.
	run.waitUntilUnderWay()
	follow := u.start("logs", "1", "1", "--follow")
	u.waitFor("the third lease", func() bool { return strings.Contains(follow.stdout.String(), "\n44\n") })
	u.must(run.Process.Signal(syscall.SIGINT))
	run.exits(1)
	follow.end()
	u.must(os.Remove(u.path("hold")))
	status := decode[api.Status](oar.startHere(binary, "resume", "1", "--grid", "oar.yaml", "--json").exits(0))
	if sites := u.checkCounted(status, 72); len(sites) < 4 || !slices.Equal(slices.Compact(slices.Clone(sites)), []string{"slurm", "oar"}) {
		t.Errorf("its parts ran at %v", sites)
	}
}

// stopCounter starts a counter that cannot end, and interrupts it once it has printed. It then has one checkpoint.
func (u *user) stopCounter() {
	u.Helper()
	u.writeCounter(12, "grace: 1m")
	u.write("hold", "")
	run := u.runApp(u.read("app.yaml"))
	run.waitUntilUnderWay()
	follow := u.start("logs", "1", "1", "--follow")
	u.waitFor("its first numbers", func() bool { return strings.Contains(follow.output(), "3\n") })
	u.must(run.Process.Signal(syscall.SIGINT))
	if status := decode[api.Status](run.exits(1)); status.Tasks.Checkpointed != 1 || len(u.storedOutputs()) != 1 {
		u.Fatalf("the broker keeps %v: %+v", u.storedOutputs(), status)
	}
	follow.end()
	u.must(os.Remove(u.path("hold")))
}

func TestAStoppedTaskGoesOnFromItsCheckpointAfterARestore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stopCounter()
	u.run(0, "status", "1").says("1 with a checkpoint")
	u.run(0, "tasks", "1").says("checkpoint")
	u.run(0, "backup", "broker.tar")
	state := strings.SplitN(u.storedOutputs()[0], "/files/", 2)[0]
	u.must(os.RemoveAll(state))
	u.run(0, "restore", "broker.tar")
	if sites := u.checkCounted(decode[api.Status](u.run(0, "resume", "1", "--grid", "grid.yaml", "--json")), 12); len(sites) != 2 {
		t.Errorf("its parts ran at %v", sites)
	}
}

func TestANewRunDoesNotThrowAwayTheCheckpointsOfTheLast(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stopCounter()
	app := u.read("app.yaml")
	u.runApp(app).exits(2).says("`gridbroker resume 1` goes on")
	const warning = "checkpoints of 1 unchanged task"
	quote := []string{"quote", "app.yaml", "--grid", "grid.yaml", "--out", "out"}
	u.run(0, quote...).says(warning)
	picked := u.run(0, append(quote, "--rerun", "1")...).output()
	u.write("app.yaml", app+"env: {A: b}\n")
	if said := picked + u.run(0, quote...).output(); strings.Contains(said, warning) {
		t.Errorf("a task that is picked or changed has no use for its checkpoint:\n%s", said)
	}
	u.run(0, "cancel", "1")
	u.runApp(app).exits(0)
}

func TestATaskWhoseCheckpointIsDamagedStartsAnew(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stopCounter()
	// The site has a copy too.
	damaged := filepath.Base(u.storedOutputs()[0])
	u.must(filepath.WalkDir(u.home, func(name string, _ os.DirEntry, _ error) error {
		if filepath.Base(name) == damaged {
			return os.Remove(name)
		}
		return nil
	}))
	status := decode[api.Status](u.run(0, "resume", "1", "--json"))
	if sites := u.checkCounted(status, 12); len(sites) != 1 || !strings.Contains(fmt.Sprint(status.Notes), "starts anew") {
		t.Errorf("its parts ran at %v: %+v", sites, status)
	}
}

func TestARetryWithOtherInputsDoesNotGoOnFromTheCheckpoint(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stopCounter()
	u.run(0, "cancel", "1")
	u.write("counter", counter+"# mended\n")
	if sites := u.checkCounted(decode[api.Status](u.run(0, "retry", "1", "--refresh-inputs", "--json")), 12); len(sites) != 1 {
		t.Errorf("its parts ran at %v", sites)
	}
}

func TestCleanRemovesTheCheckpointsOfACancelledRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stopCounter()
	u.run(0, "cancel", "1")
	u.run(0, "clean", "1")
	if status := u.status(); len(u.storedOutputs()) > 0 || status.Tasks.Checkpointed > 0 {
		t.Errorf("the broker keeps %v: %+v", u.storedOutputs(), status)
	}
}
