//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// gang is a broker with one core, which costs a credit a second, and two runs that want it.
type gang struct {
	*served
	runs []*command
}

// ticking is a task that writes its name, and sleeps for a tick, until it finds the file "go". It runs in a session of its own.
const ticking = `until [ -e "$HOME/go" ]; do echo "$1" >>"$HOME/ticks"; sleep 0.03; done`

// tick is how long the script ticking sleeps.
const tick = 30 * time.Millisecond

func newGang(t *testing.T, quantum time.Duration) gang {
	u := newUser(t)
	u.write("grid.yaml", fmt.Sprintf("sites: [{name: s, policy: gang, quantum: %gs, clusters: [{name: c, cores_per_node: 1, price: 3600}]}]", quantum.Seconds()))
	u.write("ticking", ticking)
	g := gang{served: u.serve("--grid", "grid.yaml")}
	for _, name := range []string{"1", "2"} {
		u.write(name+".yaml", fmt.Sprintf("command: [setsid, -w, sh, %q, %q]\n", u.path("ticking"), name))
		g.runs = append(g.runs, u.start("run", name+".yaml", "--out", "out-"+name, "--json"))
		u.waitFor("a turn of "+name, func() bool { return strings.Contains(u.read("ticks"), name) })
	}
	return g
}

// turns counts the stretches of ticks by one application.
func (g gang) turns() int {
	return len(slices.Compact(strings.Fields(g.read("ticks"))))
}

// ran gives the least number of seconds that an application has run: a sleep lies between each two of its ticks in a row.
// It counts ticks and reads no clock, so a slow machine cannot raise the result.
func (g gang) ran(name string) float64 {
	names, sleeps := strings.Fields(g.read("ticks")), 0
	for i := 1; i < len(names); i++ {
		if names[i-1] == name && names[i] == name {
			sleeps++
		}
	}
	return float64(sleeps) * tick.Seconds()
}

// stopped lists the processes that are.
func (g gang) stopped() []process {
	return slices.DeleteFunc(g.processes(), func(p process) bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
		return !strings.Contains(string(stat), ") T ")
	})
}

func TestTwoApplicationsShareACoreInTurnsAndPayForTheirOwn(t *testing.T) {
	t.Parallel()
	const quantum = 500 * time.Millisecond
	began := time.Now()
	g := newGang(t, quantum)
	g.waitFor("six turns each", func() bool { return g.turns() >= 12 })
	g.write("go", "")
	var spent []float64
	for _, run := range g.runs {
		spent = append(spent, decode[api.Status](run.exits(0)).Spent.Float())
	}
	turns, all := g.turns(), time.Since(began)
	// Tasks that ran at once would alternate at every tick. A slow machine only raises this bound.
	if most := int(all/quantum) + 2; turns > most {
		t.Errorf("their ticks alternate %d times in %s, which has room for %d turns", turns, all, most)
	}
	for i, name := range []string{"1", "2"} {
		// Each is charged for no less than its own ticks span, and for none of the time that the other's do.
		own, others := g.ran(name), g.ran("1")+g.ran("2")-g.ran(name)
		t.Logf("%s ticked for %.2f s of %s, and paid for %.2f s", name, own, all, spent[i])
		if spent[i] < own || spent[i] > all.Seconds()-others {
			t.Errorf("the charge of %s is not for its own time", name)
		}
	}
}

func TestCancelWhileStoppedLeavesNoProcess(t *testing.T) {
	t.Parallel()
	g := newGang(t, 2*time.Second)
	var victim process
	g.waitFor("a stopped task", func() bool {
		stopped := slices.DeleteFunc(g.stopped(), func(p process) bool { return !slices.Contains(p.args, g.path("ticking")) })
		victim = append(stopped, process{})[0]
		return len(stopped) > 0
	})
	name := victim.args[slices.Index(victim.args, g.path("ticking"))+1]
	g.run(0, "cancel", name)
	g.waitFor("its settlement", func() bool { return decode[api.Status](g.run(0, "status", name, "--json")).AtRest() })
	tag := victim.environment[slices.IndexFunc(victim.environment, func(v string) bool { return strings.HasPrefix(v, "GRIDBROKER_LEASE=") })]
	if left := slices.DeleteFunc(g.processes(), func(p process) bool { return !slices.Contains(p.environment, tag) }); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
	g.waitFor("the other to run alone", func() bool { return len(g.stopped()) == 0 })
}

func TestNoTaskStaysStoppedWhenItsAgentExits(t *testing.T) {
	t.Parallel()
	g := newGang(t, 2*time.Second)
	g.waitFor("a stopped task", func() bool { return len(g.stopped()) > 0 })
	g.terminate(0)
	g.waitFor("all tasks to go on", func() bool { return len(g.stopped()) == 0 })
	before := g.turns()
	g.waitFor("both to tick", func() bool { return g.turns() > before+2 })
}

func TestTurnsGoOnAfterTheAgentIsKilled(t *testing.T) {
	t.Parallel()
	g := newGang(t, 500*time.Millisecond)
	g.waitFor("a stopped task", func() bool { return len(g.stopped()) > 0 })
	g.crash()
	g.served = g.again("--grid", "grid.yaml")
	before := g.turns()
	g.waitFor("more turns", func() bool { return g.turns() > before+2 && len(g.stopped()) > 0 })
	g.write("go", "")
	for _, id := range []string{"1", "2"} {
		g.poll("the end of "+id, func() bool { return decode[api.Status](g.run(0, "status", id, "--json")).State == api.Done })
	}
}
