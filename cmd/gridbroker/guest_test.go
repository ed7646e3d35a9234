//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
)

// guest is a user of a real manager, whose every command is logged.
type guest struct{ *site }

// call is one command to the manager.
type call struct {
	program string
	at      time.Time
}

func (c call) String() string { return c.program + "@" + c.at.Format(time.TimeOnly) }

// newGuest writes a grid of one site, with more keys.
func newGuest(t testing.TB, m manager, keys string) guest {
	g := guest{newSite(newUser(t), m)}
	// These nodes are alike, so they are one cluster.
	nodes := map[string]string{"slurm": "queue: main", "oar": `properties: "switch = 'sw1'"`}[m.name]
	g.write("grid.yaml", fmt.Sprintf("sites: [{name: s, manager: %s, spool: spool, clusters: [{name: c, %s}], %s}]", m.name, nodes, keys))
	for _, program := range map[string][]string{
		"slurm": {"sbatch", "squeue", "scontrol", "scancel", "sinfo", "sacct", "sacctmgr", "sshare"},
		"oar":   {"oarsub", "oarstat", "oarnodes", "oardel"},
	}[m.name] {
		g.wrap(program, "")
	}
	return g
}

// wrap has a program log its call, and run some shell text before the real one.
func (g guest) wrap(program, first string) {
	real, err := exec.LookPath(program)
	g.must(err)
	g.write("wrapper", fmt.Sprintf("#!/bin/sh\necho %s $(date +%%s%%N) >>'%s'\n%s\nSLURM_CONF='%s' exec %s \"$@\"\n",
		program, g.path("calls"), first, os.Getenv("SLURM_CONF"), real))
	g.must(os.Chmod(g.path("wrapper"), 0o755))
	g.must(os.Rename(g.path("wrapper"), g.path("bin/"+program)))
}

// calls gives the calls so far, to one program or to all.
func (g guest) calls(program string) (calls []call) {
	for line := range strings.Lines(g.read("calls")) {
		var name string
		var nanoseconds int64
		if _, err := fmt.Sscan(line, &name, &nanoseconds); err == nil && (program == "" || program == name) {
			calls = append(calls, call{name, time.Unix(0, nanoseconds)})
		}
	}
	return calls
}

func (g guest) startApp(app string) *command {
	g.write("app.yaml", app)
	return g.startHere(binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
}

func (g guest) awaitReason(words string) {
	g.Helper()
	g.poll("the reason "+words, func() bool { return strings.Contains(g.status().Reason, words) })
}

const shortTasks = "command: [\"true\"]\nestimate: 1s\nsweep: {n: 1..4}\n"

func TestAGoodGuest(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){"slurm/a full job limit": testAFullJobLimit}
	for name, real := range map[string]func(*testing.T) manager{"slurm": realSlurm, "oar": realOAR} {
		for about, test := range map[string]func(*testing.T, manager){
			"a running task":           testARunningTaskCostsNoCalls,
			"an idle agent":            testAnIdleAgentWaitsForAQuote,
			"poll":                     testPollKeepsCommandsApart,
			"a refusal":                testARefusalIsShownOnce,
			"an unknown refusal":       testAFailureThatRepeatsIsARefusal,
			"faults that pass":         testFaultsThatPass,
			"a description that fails": testADescriptionThatFailsGivesItsCause,
		} {
			tests[name+"/"+about] = func(t *testing.T) { test(t, real(t)) }
		}
	}
	harness.Together(t, tests, func(t *testing.T, test func(*testing.T)) { test(t) })
}

func testARunningTaskCostsNoCalls(t *testing.T, m manager) {
	g := newGuest(t, m, "")
	run := g.startApp(fmt.Sprintf("script: touch %[1]s/began; sleep 37; touch %[1]s/ended\nestimate: 37s\n", g.home)).exits(0)
	// Until the agent and the manager have both seen it start, the agent asks as it does for a job that waits.
	began, ended := g.modified("began").Add(6*time.Second), g.modified("ended")
	calls := g.calls("")
	meanwhile := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.at.Before(began) || c.at.After(ended) })
	// A listing or two find where it runs. A loaded machine may put off a heartbeat for long enough to cause another.
	if len(meanwhile) > 3 {
		t.Errorf("the calls while the task ran are %v\n%s", meanwhile, run.output())
	}
	t.Logf("%d calls in all", len(calls))
}

func testAnIdleAgentWaitsForAQuote(t *testing.T, m manager) {
	g := newGuest(t, m, "")
	g.write("app.yaml", shortTasks)
	admin := g.serve("--grid", "grid.yaml").guest("--admin")
	quote := func() { admin.run(0, "quote", g.path("app.yaml")) }
	quote()
	g.write("calls", "")
	// After 30 s the offers are too old for a quote.
	time.Sleep(32 * time.Second)
	if calls := g.calls(""); len(calls) > 0 {
		t.Errorf("an idle agent calls %v", calls)
	}
	quote()
	g.waitFor("a new description", func() bool { return len(g.calls("")) > 0 })
}

func (g guest) modified(name string) time.Time {
	info, err := os.Stat(g.path(name))
	g.must(err)
	return info.ModTime()
}

func testPollKeepsCommandsApart(t *testing.T, m manager) {
	g := newGuest(t, m, "poll: 1s")
	g.startApp(shortTasks).exits(0)
	calls := g.calls("")
	for i, c := range calls[1:] {
		if gap := c.at.Sub(calls[i].at); gap < time.Second {
			t.Errorf("%s comes %v after %s", c.program, gap, calls[i].program)
		}
	}
}

// wantRefusal checks a run that its only site refuses.
func (g guest) wantRefusal(words string, mostSubmissions int) {
	g.Helper()
	run := g.startApp(shortTasks).exits(1)
	if submissions := len(g.calls(g.submitter)); strings.Count(run.output(), words) != 1 || submissions > mostSubmissions {
		g.Errorf("after %d submissions, it should say %q once:\n%s", submissions, words, run.output())
	}
	if status := g.status(); status.State != api.Failed || status.Spent != 0 {
		g.Errorf("the status is %+v", status)
	}
	g.run(0, "why", "1").says(words)
}

func testARefusalIsShownOnce(t *testing.T, m manager) {
	// After an array is refused, one job is tried alone.
	const most = 2
	if m.name == "slurm" {
		newGuest(t, m, "submit_args: [--licenses=none]").wantRefusal("Invalid license specification", most)
	} else {
		newGuest(t, m, "submit_args: [--type=nonsense]").wantRefusal("nonsense", most)
	}
}

func testAFailureThatRepeatsIsARefusal(t *testing.T, m manager) {
	g := newGuest(t, m, "")
	g.wrap(m.submitter, `echo "request $$: sign the charter first" >&2; exit 42`)
	// Three, and two more each time that a plan gives up the lease that was trying for all, as it does on a slow machine.
	// If each of the four tasks had its own three, they would be twelve.
	g.wantRefusal("sign the charter first", 9)
	g.wrap(m.submitter, "")
	g.startHere(binary, "resume", "1").exits(0)
}

func testFaultsThatPass(t *testing.T, m manager) {
	g := newGuest(t, m, "")
	away, full := `echo 'sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)' >&2; exit 1`,
		`echo 'sbatch: error: Too many pending jobs
sbatch: error: Batch job submission failed: Access/permission denied' >&2; exit 1`
	if m.name == "oar" {
		away, full = `echo 'Cannot connect to the database' >&2; exit 25`, `echo '[ADMISSION RULE] Error: you cannot have more than 50 waiting jobs.' >&2; exit 254`
	}
	g.wrap(m.submitter, away)
	run := g.startApp(shortTasks)
	g.awaitReason("connect")
	g.wrap(m.submitter, full)
	g.awaitReason("as many jobs as the site allows")
	g.wrap(m.submitter, "")
	run.exits(0)
}

func testAFullJobLimit(t *testing.T) {
	g := newGuest(t, realSlurm(t), "submit_args: [--account=tight]")
	var others []string
	for range 2 {
		held := g.startHere("sbatch", "--parsable", "--hold", "--account=tight", "--time=1", "--output=/dev/null", "--chdir="+g.path("bin"), "--wrap=true").exits(0)
		others = append(others, strings.TrimSpace(held.stdout.String()))
	}
	g.write("calls", "")
	run := g.startApp(shortTasks)
	g.awaitReason("AssocMaxSubmitJobLimit")
	// That is longer than a run waits when no cluster takes its tasks.
	g.waitFor("15 s of tries", func() bool {
		tries := g.calls("sbatch")
		return tries[len(tries)-1].at.Sub(tries[0].at) > 15*time.Second
	})
	if tries := g.calls("sbatch"); len(tries) > 6 || g.status().Paused {
		t.Errorf("after the tries %v, the status is %+v", tries, g.status())
	}
	g.startHere("scancel", others...).exits(0)
	run.exits(0)
}

func testADescriptionThatFailsGivesItsCause(t *testing.T, m manager) {
	const cause = "the controller is in maintenance"
	g := newGuest(t, m, "")
	g.wrap(map[string]string{"slurm": "scontrol", "oar": "oarnodes"}[m.name], "echo '"+cause+"' >&2; exit 1")
	run := g.startApp(shortTasks)
	quote := g.startHere(binary, "quote", "app.yaml", "--grid", "grid.yaml", "--state", "quoting")
	run.exits(1).says(cause)
	quote.exits(1).says(cause)
}

// BenchmarkCallsToTheManager runs ten tasks of ten minutes on Slurm, and counts every command that reaches it.
func BenchmarkCallsToTheManager(b *testing.B) {
	for b.Loop() {
		needs.Variable(b, "GRIDBROKER_TEST_SLURM")
		g := newGuest(b, slurmManager(), "")
		run := g.startApp(fmt.Sprintf("script: touch %[1]s/began; sleep 600; touch %[1]s/ended\nestimate: 10m\noptimize: time\nsweep: {n: 1..10}\n", g.home))
		if err := run.Wait(); err != nil {
			b.Fatalf("%v\n%s", err, run.output())
		}
		over, began, ended, calls := time.Now(), g.modified("began"), g.modified("ended"), g.calls("")
		b.Log(calls)
		// From the last task's start to its end.
		running := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.at.Before(began) || c.at.After(ended) })
		b.ReportMetric(float64(len(calls)), "calls")
		perMinute := float64(len(running)) / ended.Sub(began).Minutes()
		b.ReportMetric(perMinute, "calls/min-running")
		b.ReportMetric(over.Sub(ended).Seconds(), "s-to-settle")
		if perMinute > 2 {
			b.Errorf("%.1f calls a minute", perMinute)
		}
	}
}
