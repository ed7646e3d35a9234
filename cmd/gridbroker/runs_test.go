//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
)

func (p process) isBroker() bool { return len(p.args) > 1 && p.args[1] == localbroker.Command }

func oneSite(cores int) string {
	return fmt.Sprintf("sites: [{name: here, clusters: [{name: c, cores_per_node: %d}]}]", cores)
}

// runNamed runs an application on a grid file, with its results in the folder of its name.
func (u *user) runNamed(name, grid, app string) *command {
	u.Helper()
	u.write(name+".yaml", "name: "+name+"\n"+app)
	return u.start("run", name+".yaml", "--grid", grid, "--out", name, "--json")
}

// statusOf gives that of the application with a name, or nothing if there is none yet.
func (u *user) statusOf(name string) api.Status {
	u.Helper()
	for _, status := range decode[[]api.Status](u.run(0, "status", "--json")) {
		if status.Name == name {
			return status
		}
	}
	return api.Status{}
}

// waitsForGo is one task that notes each of its starts in the file of its name, and runs until "go" appears.
func waitsForGo(name string) string {
	return fmt.Sprintf("estimate: 10m\nscript: echo began >>$HOME/%s.began; until [ -e $HOME/go ]; do sleep 0.1; done\n", name)
}

func (u *user) startWaiting(name string) *command {
	u.Helper()
	run := u.runNamed(name, "grid.yaml", waitsForGo(name))
	run.waitToHear("Running application")
	u.waitFor("the task of "+name, func() bool { return u.read(name+".began") != "" })
	return run
}

func (u *user) wantOneStart(names ...string) {
	u.Helper()
	for _, name := range names {
		if starts := strings.Count(u.read(name+".began"), "\n"); starts != 1 {
			u.Errorf("the task of %s started %d times", name, starts)
		}
	}
}

func (u *user) wantNoProcess() {
	u.Helper()
	if left := u.processes(); len(left) > 0 {
		u.Errorf("processes are left: %v", left)
	}
}

func TestEightRunsAtOnceWithOneKilled(t *testing.T) {
	for seed, after := range []string{"", "Running application"} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runEightAndKillOne(t, rand.New(rand.NewPCG(uint64(seed), 8)), after) })
	}
}

// runEightAndKillOne kills a run at a random instant, soon after it has printed a phrase.
func runEightAndKillOne(t *testing.T, random *rand.Rand, after string) {
	t.Parallel()
	const tasks = 6
	u := newUser(t)
	u.write("grid.yaml", oneSite(4))
	app := func(n int) string {
		return fmt.Sprintf("script: sleep 0.1; echo %d-$PARAM_n\nsweep: {n: 1..%d}\nestimate: 100ms\nbudget: 1\n", n, tasks)
	}
	name := func(n int) string { return fmt.Sprint("run", n) }
	var runs []*command
	for n := range 8 {
		runs = append(runs, u.runNamed(name(n), "grid.yaml", app(n)))
	}
	victim := random.IntN(len(runs))
	u.waitFor("the run to kill", func() bool { return strings.Contains(runs[victim].output(), after) })
	time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
	u.must(runs[victim].Process.Kill())
	runs[victim].end()
	// A submission that was on its way may still arrive, and is then paused.
	if id := u.statusOf(name(victim)).ID; id != "" {
		runs[victim] = u.start("resume", id, "--json")
	} else {
		runs[victim] = u.runNamed(name(victim), "grid.yaml", app(victim))
	}
	for n, run := range runs {
		status := decode[api.Status](run.exits(0))
		if status.Tasks.Done != tasks || status.Held != 0 || status.Spent > *status.Budget {
			t.Errorf("%+v", status)
		}
		for task := 1; task <= tasks; task++ {
			if got := u.read(fmt.Sprintf("%s/tasks/%d/stdout", name(n), task)); got != fmt.Sprintf("%d-%d\n", n, task) {
				t.Errorf("task %d of run %d printed %q", task, n, got)
			}
		}
	}
	u.wantNoProcess()
}

func TestARunGoesOnWhenTheFirstIsStopped(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.write("grid.yaml", oneSite(2))
			first, second := u.startWaiting("first"), u.startWaiting("second")
			u.must(first.Process.Signal(signal))
			first.end()
			u.waitFor("the first to be settled", func() bool { status := u.statusOf("first"); return status.Paused && status.Held == 0 })
			u.write("go", "")
			second.exits(0)
			u.wantOneStart("second")
			u.wantNoProcess()
			u.run(0, "resume", "1")
		})
	}
}

func TestASuspendedRunPausesAloneAndGoesOnWhenItWakes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(2))
	first, second := u.startWaiting("first"), u.startWaiting("second")
	u.must(first.Process.Signal(syscall.SIGSTOP))
	for !u.statusOf("first").Paused {
		time.Sleep(time.Second)
	}
	u.must(first.Process.Signal(syscall.SIGCONT))
	u.waitFor("it to go on", func() bool { return !u.statusOf("first").Paused })
	u.write("go", "")
	first.exits(0)
	second.exits(0)
	u.wantOneStart("first", "second")
}

func TestRunsOutliveTheirBroker(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(2))
	first, second := u.startWaiting("first"), u.startWaiting("second")
	third := u.runNamed("third", "grid.yaml", "command: 'true'\n")
	u.waitFor("the third submission", func() bool { return strings.Contains(third.output(), "Running application") })
	if u.kill(process.isBroker) != 1 {
		t.Fatal("there is not one broker")
	}
	u.waitFor("another broker", func() bool { return slices.ContainsFunc(u.processes(), process.isBroker) })
	u.write("go", "")
	for _, run := range []*command{first, second, third} {
		run.exits(0)
	}
	u.wantOneStart("first", "second")
	u.wantNoProcess()
}

func TestAnApplicationRunsUntilItsLastCommandLeaves(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(1))
	first, second := u.startWaiting("only"), u.start("resume", "1", "--out", "second")
	u.waitFor("the second command", func() bool { return strings.Contains(second.output(), "Running application") })
	u.must(first.Process.Signal(os.Interrupt))
	first.exits(1).says("another command runs it")
	third := u.start("resume", "1", "--out", "third")
	u.waitFor("the third command", func() bool { return strings.Contains(third.output(), "Running application") })
	u.write("go", "")
	second.exits(0)
	third.exits(0)
	u.wantOneStart("only")
}

func TestEachRunKeepsItsOwnEnvironmentAndLogLevel(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(2))
	first := u.startWaiting("first")
	u.write("elsewhere/bin/greet", "#!/bin/sh\necho \"$TZ\" $(ulimit -s)\n")
	u.must(os.Chmod(u.path("elsewhere/bin/greet"), 0o755))
	const line = `cd elsewhere; ulimit -s 4321; PATH=$PWD/bin:$PATH TZ=Europe/Paris exec "$0" run --grid ../grid.yaml --out out --log-level debug -- greet`
	u.startProgram("sh", "-c", line, binary).exits(0).says("planned")
	u.run(1, "run", "--grid", "grid.yaml", "--", "greet").says("not found")
	u.write("go", "")
	if got := u.read("elsewhere/out/tasks/1/stdout"); got != "Europe/Paris 4321\n" || strings.Contains(first.exits(0).output(), "DBG") {
		t.Errorf("the second run's task printed %q, and the first run:\n%s", got, first.output())
	}
}

func TestTheBrokerKeepsNoFileOfTheFirstRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("app.yaml", waitsForGo("only"))
	run := u.startProgram("sh", "-c", `exec "$0" run app.yaml 7>held`, binary)
	u.waitFor("the task", func() bool { return u.read("only.began") != "" })
	for _, p := range u.processes() {
		if file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/7", p.pid)); file == u.path("held") && p.isBroker() {
			t.Errorf("it has %s open", file)
		}
	}
	u.write("go", "")
	run.exits(0)
}

// exclusive fails if another task runs beside it.
const exclusive = "script: mkdir $HOME/core; sleep 0.1; rmdir $HOME/core\nsweep: {n: 1..8}\nestimate: 100ms\n"

func TestRunsShareTheCoresOfASite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(1))
	u.write("edited.yaml", strings.Replace(oneSite(1), "name: c,", "name: c, price: 2,", 1))
	for _, run := range []*command{u.runNamed("a", "grid.yaml", exclusive), u.runNamed("b", "grid.yaml", exclusive), u.runNamed("c", "edited.yaml", exclusive)} {
		run.exits(0)
	}
}

func TestRunsShareAnSSHConnection(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	far := u.loginTo(`echo login >>"$HOME/logins"`)
	u.write("grid.yaml", sshGrid)
	u.write("edited.yaml", strings.Replace(sshGrid, "name: c,", "name: c, price: 2,", 1))
	first := u.runNamed("first", "grid.yaml", waitsForGo("first"))
	u.waitFor("the first task", func() bool { return far.read("first.began") != "" })
	second := u.runNamed("second", "edited.yaml", waitsForGo("second"))
	u.waitFor("the second task", func() bool { return far.read("second.began") != "" })
	u.must(first.Process.Signal(os.Interrupt))
	first.exits(1)
	u.runNamed("third", "grid.yaml", "command: 'true'\n").exits(0)
	if logins := far.read("logins"); logins != "login\n" {
		t.Errorf("the logins are %q", logins)
	}
	// The command that logged in is gone, so the next login is the second's.
	u.kill(process.isSSH)
	far.write("go", "")
	second.exits(0)
	far.wantOneStart("second")
	u.waitFor("the end of ssh", func() bool { return len(u.processes()) == 0 })
}

func TestEachRunIsAskedForItsOwnPassword(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.loginTo("")
	u.write("grid.yaml", oneSite(1))
	u.write("far.yaml", sshGrid)
	first := u.startWaiting("first")
	u.write("asks/ssh", "#!/bin/sh\nprintf 'Code: ' >/dev/tty; read code </dev/tty; [ $code = 42 ] && exec $HOME/bin/ssh \"$@\"\n")
	u.must(os.Chmod(u.path("asks/ssh"), 0o755))
	runAtTerminal := func() (*exec.Cmd, *os.File) {
		run, screen := exec.Command(binary, "run", "--grid", "far.yaml", "--", "true"), new(lockedBuffer)
		run.Dir, run.Env = u.home, append(first.Env, "PATH="+u.path("asks")+":"+os.Getenv("PATH"))
		terminal, err := pty.Start(run)
		u.must(err)
		t.Cleanup(func() { terminal.Close() })
		go io.Copy(screen, terminal)
		u.waitFor("the prompt", func() bool { return strings.Contains(screen.String(), "Code: ") })
		return run, terminal
	}
	// A login that nobody answers must not outlast its run.
	killed, _ := runAtTerminal()
	u.must(killed.Process.Kill())
	_ = killed.Wait()
	run, terminal := runAtTerminal()
	fmt.Fprintln(terminal, 42)
	u.must(run.Wait())
	u.write("go", "")
	first.exits(0)
}

func TestEachRunKeepsItsOwnSlurmVariables(t *testing.T) {
	t.Parallel()
	slurm := realSlurm(t)
	u := newUser(t)
	u.write("grid.yaml", "sites: ["+slurm.describe("")+"]")
	u.write("app.yaml", "estimate: 1s\nscript: echo $SLURM_JOB_PARTITION ${PATH%%:*}\n")
	runs := map[string]*command{}
	for _, partition := range []string{"main", "short"} {
		runs[partition] = u.startProgram("env", "SLURM_CONF="+os.Getenv("SLURM_CONF"), "SBATCH_PARTITION="+partition, "PATH=/"+partition+":"+os.Getenv("PATH"),
			binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", partition)
	}
	for partition, run := range runs {
		run.exits(0)
		if got := u.read(partition + "/tasks/1/stdout"); got != partition+" /"+partition+"\n" {
			t.Errorf("the task for %s printed %q", partition, got)
		}
	}
}

func TestAnOlderRunIsLookedAtButNotJoined(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir, err := statedir.Prepare(u.path("state"))
	u.must(err)
	lock, _, err := dir.Acquire(t.Context())
	u.must(err)
	defer lock.Release()
	listener, err := lock.Listen(statedir.APISocket)
	u.must(err)
	defer listener.Close()
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	u.must(lock.Announce(statedir.Owner{Socket: listener.Addr().String()}))
	u.run(0, "status", "--state", "state").says("no applications")
	u.run(2, "run", "--state", "state", "--", "true").says("older gridbroker", "--state")
}

func TestTheDashboardGivesTheFolderToServeAndTakesItBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	address, token := u.openUI()
	u.logIn(address, token, http.StatusOK)
	u.run(0, "run", "--", "true")
	served := u.serve()
	u.logIn(address, token, http.StatusOK)
	served.terminate(0)
	u.logIn(address, token, http.StatusOK)
}

func TestBackupWorksBesideARunAndServeIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", oneSite(1))
	run := u.startWaiting("only")
	u.run(2, "serve", "--listen", "127.0.0.1:0").says("other commands run applications")
	u.run(0, "backup", "state.tar")
	u.write("go", "")
	run.exits(0)
}
