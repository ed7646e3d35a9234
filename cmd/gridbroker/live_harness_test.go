//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// place is a user with one site to run on.
type place struct {
	*user
	// flags choose that site.
	flags []string
}

// places has a site of each kind, and each way to reach one.
var places = map[string]func(testing.TB) place{
	"builtin": func(t testing.TB) place {
		u := newUser(t)
		u.write("grid.yaml", "sites: [{name: s, clusters: [{name: c, cores_per_node: 2}]}]")
		return place{u, []string{"--grid", "grid.yaml"}}
	},
	"ssh": func(t testing.TB) place {
		u := newUser(t)
		u.loginTo("")
		u.write("grid.yaml", "sites: [{name: s, ssh: cluster, clusters: [{name: c, cores_per_node: 2}]}]")
		return place{u, []string{"--grid", "grid.yaml"}}
	},
	"shared": func(t testing.TB) place {
		broker := newUser(t).serve("--local=false")
		member := broker.member("lab-a")
		broker.agentFor("s", broker.openHomes())
		return place{user: member}
	},
	"slurm": func(t testing.TB) place {
		needs.Variable(t, "GRIDBROKER_TEST_SLURM")
		return place{newGuest(t, slurmManager(), "").user, []string{"--grid", "grid.yaml"}}
	},
	"oar": func(t testing.TB) place {
		needs.Variable(t, "GRIDBROKER_TEST_OAR")
		return place{newGuest(t, manager{"oar", "oarsub", "oardel", oarJobs}, "").user, []string{"--grid", "grid.yaml"}}
	},
}

// sideBySide runs subtests that mostly wait. Together they take one of the few places of parallel tests.
func sideBySide(t *testing.T, names []string, test func(t *testing.T, name string)) {
	var tests sync.WaitGroup
	for _, name := range names {
		tests.Go(func() { t.Run(name, func(t *testing.T) { test(t, name) }) })
	}
	tests.Wait()
}

// agentFor starts the agent of a built-in site that sells to all, with more keys, and waits for its offer.
func (s *served) agentFor(name, keys string) *command {
	keeper := s.guest("--site", name)
	keeper.write("site.yaml", fmt.Sprintf(`{name: %s, allow: ["*"], clusters: [{name: c, cores_per_node: 2}], %s}`, name, keys))
	agent := keeper.start("agent", "--site", "site.yaml")
	s.poll("the site's offer", func() bool {
		return slices.ContainsFunc(decode[[]api.Site](s.run(0, "sites", "--json", "--local=false")), func(site api.Site) bool { return site.Name == name && len(site.Clusters) > 0 })
	})
	return agent
}

// startRun runs an application, which is the first, and waits until one of its tasks runs.
func (p place) startRun(app string) *command {
	p.Helper()
	p.write("app.yaml", app)
	run := p.start(append([]string{"run", "app.yaml", "--out", "out"}, p.flags...)...)
	run.waitToHear("Running application")
	p.poll("a running task", func() bool { return p.status().Tasks.Running > 0 })
	return run
}

// piped starts a command whose stdin is a pipe, and gives the other end of that.
func (u *user) piped(args ...string) (*command, io.WriteCloser) {
	u.Helper()
	c := u.prepare(binary, args...)
	input, err := c.StdinPipe()
	u.must(err)
	u.must(c.Start())
	return c, input
}

// terminal is a command that runs on a pseudo-terminal. All that it shows is in its stdout.
type terminal struct {
	*command
	keys *os.File
	// seen is how much of that shows has consumed.
	seen int
}

func (u *user) onTerminal(args ...string) *terminal {
	u.Helper()
	t := &terminal{command: u.prepare(binary, args...)}
	t.Stdout, t.Stderr, t.Env = nil, nil, append(t.Env, "TERM=vt100")
	var err error
	t.keys, err = pty.StartWithSize(t.Cmd, &pty.Winsize{Rows: 30, Cols: 100})
	u.must(err)
	u.Cleanup(func() { t.keys.Close() })
	go io.Copy(&t.stdout, t.keys)
	return t
}

func (t *terminal) types(text string) *terminal {
	_, err := t.keys.WriteString(text)
	t.must(err)
	return t
}

// shows waits for a text that comes after the one that it last waited for.
func (t *terminal) shows(text string) *terminal {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(t.output())
		}
	}()
	t.waitFor(text, func() bool { return strings.Contains(t.stdout.String()[t.seen:], text) })
	t.seen += strings.Index(t.stdout.String()[t.seen:], text) + len(text)
	return t
}

// isRaw reports whether the terminal passes on keys without waiting for a line.
func (t *terminal) isRaw() bool {
	stty := exec.Command("stty", "-a")
	stty.Stdin = t.keys
	settings, err := stty.Output()
	t.must(err)
	return strings.Contains(string(settings), "-icanon")
}

// sleepers finds the processes of "sleep LENGTH", by a length that no other test uses.
func sleepers(length string) []process {
	return slices.DeleteFunc(allProcesses(), func(p process) bool { return !slices.Equal(p.args[:min(len(p.args), 2)], []string{"sleep", length}) })
}

// uniqueLength gives a long time for sleep, that only this user has.
func (u *user) uniqueLength() string {
	var home syscall.Stat_t
	u.must(syscall.Stat(u.home, &home))
	return fmt.Sprint("600.", home.Ino)
}
