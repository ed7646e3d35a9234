//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// binary is a copy of the test binary that behaves as the program.
var binary string

func TestMain(m *testing.M) {
	// A spool's copy has a checksum after the name.
	if name, _, _ := strings.Cut(filepath.Base(os.Args[0]), "-"); name == "gridbroker" {
		main()
	}
	// Under nohup, the programs that tests start would inherit a deafness to hang-ups.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// Most of these tests wait for sites, so more can run at once than there are cores. A -parallel still counts, as it is read later.
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4)))
	folder, err := install()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

func install() (folder string, err error) {
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return "", err
	}
	if folder, err = os.MkdirTemp("", "gridbroker-test-"); err != nil {
		return "", err
	}
	binary = filepath.Join(folder, "gridbroker")
	return folder, cmp.Or(os.Chmod(folder, 0o755), os.WriteFile(binary, self, 0o755))
}

// user is somebody with a home folder of their own, and so a state of their own.
type user struct {
	testing.TB
	home string
	// workstation lets built-in sites heed the machine's load. That is off by default, since other tests run beside this one.
	workstation bool
	// noLocalFlag leaves --local unset, so that `serve` does not sell this machine to the accounts.
	noLocalFlag bool
}

func newUser(t testing.TB) *user {
	u := &user{TB: t, home: t.TempDir()}
	t.Cleanup(func() {
		u.kill(func(process) bool { return true })
		u.waitFor("the end of all processes", func() bool { return len(u.processes()) == 0 })
	})
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name, text string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o755))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o644))
}

// read gives a file's text, or nothing if it is not there.
func (u *user) read(name string) string {
	text, _ := os.ReadFile(u.path(name))
	return string(text)
}

// lockedBuffer can be read while a process writes to it.
type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// command is one gridbroker command line.
type command struct {
	*user
	*exec.Cmd
	stdout, stderr lockedBuffer
	// extraPatience is for a script of many commands.
	extraPatience time.Duration
}

func (u *user) start(args ...string) *command { return u.startProgram(binary, args...) }

func (u *user) startProgram(program string, args ...string) *command {
	u.Helper()
	c := u.prepare(program, args...)
	u.must(c.Start())
	return c
}

// prepare gives a command that has yet to be started.
func (u *user) prepare(program string, args ...string) *command {
	c := &command{user: u, Cmd: exec.Command(program, args...)}
	c.Dir, c.Stdout, c.Stderr = u.home, &c.stdout, &c.stderr
	c.Env = []string{"HOME=" + u.home, "PATH=" + u.path("bin") + ":" + os.Getenv("PATH"), "SECRET=of the submitter"}
	if !u.noLocalFlag {
		c.Env = append(c.Env, "GRIDBROKER_LOCAL=true")
	}
	if !u.workstation {
		c.Env = append(c.Env, "GRIDBROKER_DEDICATED=true")
	}
	return c
}

// patience is far above what any step takes, even on a loaded machine.
const patience = 3 * time.Minute

// end waits for the command, and gives its exit code.
func (c *command) end() int {
	timeout := time.AfterFunc(patience+c.extraPatience, func() { c.Process.Signal(syscall.SIGQUIT) })
	defer timeout.Stop()
	_ = c.Wait()
	return c.ProcessState.ExitCode()
}

func (c *command) exits(want int) *command {
	c.Helper()
	if got := c.end(); got != want {
		c.Fatalf("%v: exit code %d, want %d\n%s", c.Args[1:], got, want, c.output())
	}
	return c
}

func (u *user) run(exitCode int, args ...string) *command {
	u.Helper()
	return u.start(args...).exits(exitCode)
}

func (c *command) output() string { return c.stdout.String() + c.stderr.String() }

func (c *command) says(phrases ...string) *command {
	c.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(c.output(), phrase) {
			c.Errorf("%v does not say %q:\n%s", c.Args[1:], phrase, c.output())
		}
	}
	return c
}

func decode[Document any](c *command) (document Document) {
	c.Helper()
	if err := json.Unmarshal([]byte(c.stdout.String()), &document); err != nil {
		c.Fatalf("%v: stdout is not one JSON document: %v\n%s", c.Args[1:], err, c.output())
	}
	return document
}

// status gives that of the user's first application, or nothing if there is none yet.
func (u *user) status() api.Status {
	u.Helper()
	return append(decode[[]api.Status](u.run(0, "status", "--json")), api.Status{})[0]
}

func (u *user) waitFor(what string, condition func() bool) {
	u.Helper()
	for giveUp := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

// process is one that the user's commands have started.
type process struct {
	pid         int
	args        []string
	environment []string
}

func (p process) isWorker() bool { return len(p.args) > 1 && p.args[1] == "worker" }

// processes finds them by their HOME, which every one of them inherits.
func (u *user) processes() []process {
	return slices.DeleteFunc(allProcesses(), func(p process) bool { return !slices.Contains(p.environment, "HOME="+u.home) })
}

func allProcesses() (found []process) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		words := func(name string) []string {
			text, _ := os.ReadFile(filepath.Join(path, name))
			return strings.Split(string(text), "\x00")
		}
		pid, _ := strconv.Atoi(filepath.Base(path))
		found = append(found, process{pid, words("cmdline"), words("environ")})
	}
	return found
}

func (u *user) kill(chosen func(process) bool) (killed int) {
	for _, p := range u.processes() {
		if chosen(p) && syscall.Kill(p.pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	return killed
}

// row is a line of results.jsonl.
type row struct {
	Index    int           `json:"index"`
	State    api.TaskState `json:"state"`
	ExitCode *int          `json:"exit_code"`
	Site     string        `json:"site"`
	Cost     units.Credits `json:"cost"`
	Attempts int           `json:"attempts"`
}

// settled checks all that must hold when a run is over, and gives the rows in the folder "out".
func (u *user) settled(status api.Status) (rows []row) {
	u.Helper()
	if status.Held != 0 || status.OpenLeases != 0 || status.Budget != nil && status.Spent > *status.Budget {
		u.Errorf("the money is not settled within the budget: %+v", status)
	}
	var cost units.Credits
	done := 0
	for line := range strings.Lines(u.read("out/results.jsonl")) {
		var r row
		u.must(json.Unmarshal([]byte(line), &r))
		rows, cost = append(rows, r), cost+r.Cost
		if r.Index != len(rows) {
			u.Fatalf("row %d has index %d", len(rows), r.Index)
		}
		if r.State == api.TaskDone {
			done++
		}
	}
	if len(rows) != status.Tasks.Total || done != status.Tasks.Done || cost != status.Spent {
		u.Errorf("%d rows, %d of them done, cost %s; but the status is %+v", len(rows), done, cost, status)
	}
	workers := slices.DeleteFunc(u.processes(), func(p process) bool {
		return !slices.ContainsFunc(p.environment, func(v string) bool { return strings.HasPrefix(v, "GRIDBROKER_LEASE=") })
	})
	if len(workers) > 0 {
		u.Errorf("processes are left: %v", workers)
	}
	return rows
}
