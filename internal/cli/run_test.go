package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestRunFetchesAndReports(t *testing.T) {
	b := newBroker(t)
	wantText(t, b.run(t, 0, "run app.yaml").stdout, "Quote for demo", "2 of 2 done", "results-7")
	if !exists("results-7/results.csv") || !exists("results-7/tasks/2/stdout") {
		t.Fatal("the results are missing")
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	b := newBroker(t)
	b.run(t, 0, "run app.yaml --budget 0.5 --deadline 2h --optimize balanced --estimate 3m --algorithm mct --out here")
	got := sent[api.Submission](t, b, "POST /applications")
	app := got.Application
	if app.Budget.String() != "0.5" || app.Deadline.From(testNow()).Sub(testNow()) != 2*time.Hour || app.Optimize != api.OptimizeBalanced ||
		app.Estimate.Duration() != 3*time.Minute || got.Algorithm != "mct" || got.Grid != "g" || !filepath.IsAbs(got.Out) {
		t.Fatalf("sent %+v", got)
	}
}

func TestWordsAfterTheDashAreTheCommands(t *testing.T) {
	b := newBroker(t)
	wantText(t, b.run(t, 0, "quote -- echo --json --detach").stdout, "Quote for")
	if got := sent[api.Submission](t, b, "POST /quotes").Application.Command; strings.Join(got, " ") != "echo --json --detach" {
		t.Fatalf("sent %q", got)
	}
}

func TestInfeasibleRunSubmitsNothing(t *testing.T) {
	b := newBroker(t)
	b.quote = api.Quote{Reason: "pass --budget 9"}
	for _, command := range []string{"run", "quote"} {
		got := b.run(t, exitLimit, command+" app.yaml --out here --json")
		wantText(t, oneDocument[api.Quote](t, got.stdout).Reason, "--budget 9")
		wantText(t, got.stderr, "--budget 9")
	}
	if b.asked("POST /applications") || exists("here") {
		t.Fatal("something was submitted or left behind")
	}
}

func TestFolderOfAnotherApplicationIsRefusedBeforeAnything(t *testing.T) {
	b := newBroker(t)
	b.run(t, 0, "run app.yaml --out here")
	b.requests, b.status.Origin, b.status.State = nil, "elsewhere", api.OutOfBudget
	wantText(t, b.run(t, exitUsage, "run app.yaml --out here").stderr, "another application")
	wantText(t, b.run(t, exitUsage, "resume 7").stderr, "another application")
	if b.asked("POST /applications") || b.asked("POST /applications/7/resume") {
		t.Fatalf("asked %q", b.requests)
	}
}

func TestFailuresAreShownOnce(t *testing.T) {
	b := newBroker(t)
	b.failBoth()
	got := b.run(t, exitFailure, "run app.yaml").stdout
	wantText(t, got, "2 tasks failed: exit code 4", "task 1 (n=v)", "gridbroker logs 7 --failed", "gridbroker retry 7")
	if strings.Count(got, "no luck") != 1 {
		t.Errorf("got:\n%s", got)
	}
}

func TestOutOfBudgetNamesAmendAndResume(t *testing.T) {
	b := newBroker(t)
	b.status.State = api.OutOfBudget
	got := b.run(t, exitLimit, "run app.yaml --json")
	wantText(t, got.stderr, "gridbroker amend 7 --budget", "gridbroker resume 7")
	if status := oneDocument[api.Status](t, got.stdout); status.State != api.OutOfBudget {
		t.Errorf("got %+v", status)
	}
}

func TestNextStepsHaveTheAdvisedAmounts(t *testing.T) {
	b := newBroker(t)
	b.status.State = api.OutOfBudget
	b.status.Advice = []api.Advice{{Action: api.ActionResume, Amendment: api.Amendment{Budget: new(62 * units.Credit), Deadline: units.Deadline{After: units.Seconds(time.Hour)}}}}
	got := b.run(t, exitLimit, "run app.yaml")
	wantText(t, got.stdout, "gridbroker amend 7 --budget 62 --deadline 1h")
	wantText(t, got.stderr, "gridbroker resume 7 --budget 62 --deadline 1h")

	b = newBroker(t)
	b.failBoth()
	b.status.Advice = []api.Advice{{Action: api.ActionRetry, Memory: 2 * units.GiB}}
	wantText(t, b.run(t, exitFailure, "run app.yaml").stdout, "gridbroker retry 7 --memory 2GiB")
}

func TestLateRunSucceedsAndSaysSo(t *testing.T) {
	b := newBroker(t)
	b.status.Deadline, b.status.Ended, b.status.DeadlineMet = testNow().Add(-time.Minute), testNow(), new(false)
	wantText(t, b.run(t, 0, "run app.yaml").stdout, "ended 1m late", "08:59:00 UTC")
}

func TestInterruptedRunPausesFetchesAndNamesResume(t *testing.T) {
	b := newBroker(t)
	b.status.State, b.status.OpenLeases = api.Running, 1
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b.before = func(request string) error {
		if request == "POST /applications" {
			interrupt()
		}
		return nil
	}
	got := b.runUntil(ctx, t, exitFailure, "run app.yaml --state it's --json")
	wantText(t, got.stderr, `gridbroker resume 7 --state 'it'"'"'s'`)
	if !oneDocument[api.Status](t, got.stdout).Paused || !exists("results-7/results.csv") {
		t.Fatal("want a paused application and its results so far")
	}
}

func TestResumeKeepsTheGridUnlessOneIsTyped(t *testing.T) {
	b := newBroker(t)
	b.status.State = api.OutOfBudget
	t.Setenv("GRIDBROKER_GRID", "grid.yaml")
	for flags, want := range map[string]string{"": "", " --local": "g", " --grid grid.yaml": "g"} {
		b.run(t, exitLimit, "resume 7"+flags)
		if got := sent[api.Resumption](t, b, "POST /applications/7/resume"); got.Grid != want {
			t.Errorf("%q sent %+v", flags, got)
		}
	}
}

func TestResumeOfAFinishedApplicationOnlyFetches(t *testing.T) {
	b := newBroker(t)
	b.status.Out = filepath.Join(t.TempDir(), "remembered")
	b.run(t, 0, "resume 7")
	b.run(t, 0, "resume 7 --out other")
	if b.asked("POST /applications/7/resume") || !exists(b.status.Out+"/results.csv") || !exists("other/results.csv") {
		t.Fatalf("asked %q", b.requests)
	}
}

func TestLoginNodeNeedsLocal(t *testing.T) {
	b := newBroker(t)
	bin := t.TempDir()
	write(t, filepath.Join(bin, "sbatch"), "")
	t.Setenv("PATH", bin)
	t.Setenv("GRIDBROKER_LOCAL", "")
	wantText(t, b.run(t, exitUsage, "run app.yaml").stderr, "login node", "--local")
	b.run(t, exitUsage, "quote app.yaml")
	b.run(t, 0, "quote app.yaml --local")
	b.run(t, 0, "quote app.yaml --grid grid.yaml")
}

func TestFlagsOverrideEveryStageAndADeadlineThatHasPassed(t *testing.T) {
	b := newBroker(t)
	const app = "command: echo\ndeadline: 2020-01-01\nstages: [{name: a, estimate: 1s}, {name: b}]"
	if err := os.WriteFile("app.yaml", []byte(app), 0o644); err != nil {
		t.Fatal(err)
	}
	wantText(t, b.run(t, exitUsage, "run app.yaml").stderr, "is in the past")
	b.run(t, 0, "run app.yaml --deadline 1h --estimate 1m")
	got, minute := sent[api.Submission](t, b, "POST /applications").Application, units.Seconds(time.Minute)
	if got.Deadline.After != 60*minute || got.Estimate != 0 || got.Stages[0].Estimate != minute || got.Stages[1].Estimate != minute {
		t.Errorf("it sent %+v", got)
	}
}
