package agentloop_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// The test binary is also the worker.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != worker.Args("")[0] {
		m.Run()
	} else if err := worker.Main(context.Background(), os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// account is whose the leases are.
const account = "lab"

// site is a built-in site of one node with two cores, and its broker.
type site struct {
	*broker
	t       testing.TB
	options agentloop.Options
	// wrap may put another driver in front of the built-in one.
	wrap func(agent.Driver) agent.Driver
	// shared is a folder through which a test talks to its tasks.
	shared    string
	stopAgent func()
}

func newSite(t testing.TB) *site {
	executable, err := os.Executable()
	must(t, err)
	s := &site{broker: &broker{files: map[string][]byte{}}, t: t, shared: t.TempDir(), wrap: func(d agent.Driver) agent.Driver { return d }}
	s.options = agentloop.Options{
		Site:  sites.Site{Name: "lyon", Manager: sites.Builtin, Allow: []string{sites.Everyone}, Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 2, Speed: 1}}},
		Spool: filepath.Join(t.TempDir(), "spool"), Link: s.broker, Executable: executable,
		Pace: agentloop.PaceFor(sites.Builtin, false), Log: zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.WarnLevel),
	}
	s.options.Site.Workdirs = map[string][]string{sites.Everyone: {s.shared}}
	s.options.Pace.WorkerPatience = time.Hour
	t.Cleanup(func() {
		for _, l := range s.leases {
			must(t, process.Kill(string(l.tag)))
		}
	})
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) startAgent() *site {
	driver, err := builtin.New(s.options.Site)
	must(s.t, err)
	s.options.Driver = s.wrap(driver)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- agentloop.Run(ctx, s.options) }()
	s.stopAgent = sync.OnceFunc(func() {
		cancel()
		must(s.t, <-ended)
		driver.Close()
	})
	s.t.Cleanup(s.stopAgent)
	return s
}

// buy orders a lease of the whole node, whose tasks run a script in which $S is the shared folder.
func (s *site) buy(tasks int, script string, changes ...func(*wire.Terms)) *lease {
	l := &lease{tag: wire.Tag("test-" + strings.ToLower(rand.Text())), tasks: tasks, terms: wire.Terms{
		Account: account,
		Cluster: "c", Slots: 2, Paid: time.Hour, StartWithin: time.Hour,
		Program: wire.Program{Script: fmt.Sprintf("S='%s'\n%s", s.shared, script), Shape: wire.Shape{Resources: units.Resources{Cores: 1}}},
	}}
	for _, change := range changes {
		change(&l.terms)
	}
	s.with(func() { s.leases = append(s.leases, l) })
	return l
}

// until waits for a condition, which may look at the broker's state.
func (s *site) until(what string, holds func() bool) {
	s.t.Helper()
	for limit, done := time.Now().Add(2*time.Minute), false; ; time.Sleep(5 * time.Millisecond) {
		s.with(func() { done = holds() })
		if done {
			return
		}
		if time.Now().After(limit) {
			s.t.Fatalf("it never came about that %s", what)
		}
	}
}

// wantEnd waits for a lease's end, and checks that nothing of it stays.
func (s *site) wantEnd(l *lease, cause wire.Cause, detail string) {
	s.t.Helper()
	s.until("the lease ends", func() bool { return l.state.End != nil })
	if end := *l.state.End; end.Cause != cause || !strings.Contains(end.Detail, detail) {
		s.t.Fatalf("the lease ends as %+v, want %s with %q", end, cause, detail)
	}
	if len(s.alive(l)) > 0 {
		s.t.Error("a process outlives its lease")
	}
	s.until("its folder is removed", func() bool {
		_, err := os.Stat(s.folder(l))
		return err != nil
	})
}

func (s *site) wantSuccess(l *lease) {
	s.t.Helper()
	s.wantEnd(l, wire.EndStopped, "")
	succeeded := map[wire.Ticket]bool{}
	for _, result := range l.results {
		succeeded[result.Ticket] = true
		if result.Kind != wire.EventSucceeded {
			s.t.Fatalf("a task ends as %+v", result)
		}
	}
	if len(succeeded) != l.tasks || l.events != 2*l.tasks {
		s.t.Fatalf("%d tasks succeed in %d events, want %d tasks", len(succeeded), l.events, l.tasks)
	}
}

func (s *site) folder(l *lease) string {
	return filepath.Join(s.options.Spool, "leases", string(l.tag))
}

func (s *site) alive(l *lease) map[string]bool {
	alive, err := process.Alive([]string{string(l.tag)})
	must(s.t, err)
	return alive
}

// words gives those of a file in the shared folder.
func (s *site) words(name string) []string {
	text, _ := os.ReadFile(filepath.Join(s.shared, name))
	return strings.Fields(string(text))
}

// gated is a script that notes its start in "ran", and waits for openGate.
const gated = `echo $GRIDBROKER_TASK >> "$S/ran"; until [ -e "$S/gate" ]; do sleep 0.02; done`

func (s *site) openGate() { must(s.t, os.WriteFile(filepath.Join(s.shared, "gate"), nil, 0o600)) }

func (s *site) awaitEvents(l *lease, count int) {
	s.t.Helper()
	s.until("tasks run", func() bool { return l.events >= count })
}
