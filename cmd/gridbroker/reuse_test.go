//go:build linux

package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

const squares = "estimate: 0.1s\nsweep: rows.csv\nscript: echo $PARAM_n >> ~/ran; test ! -e ~/fail-$PARAM_n; echo $((PARAM_n * PARAM_n)) | tee square\n"

func TestTheDailyLoopRunsOnlyWhatChangedAndDestroysNothing(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", squares)
	r.rows("1", "2", "3", "4", "5", "6")
	r.write("fail-6", "")
	r.startRun().exits(1)
	r.ran()
	r.must(os.Remove(r.path("fail-6")))

	r.must(os.RemoveAll(r.path("out/tasks/1")))
	r.write("out/tasks/2/square", "5\n")
	r.write("out/tasks/3/notes", "my notes")
	r.write("out/results.csv", "my table")
	r.write("out/plot.py", "my plot")
	r.rows("7", "6", "4", "3", "2", "1")
	before := r.tree("out")
	quoting := []string{"quote", "app.yaml", "--grid", "grid.yaml", "--out", "out"}
	r.run(0, quoting...).says("4 tasks to run, 2 reused", "new", "failed last time", "edited", "deleted", "--rerun")
	if quote := decode[api.Quote](r.run(0, append(quoting, "--json")...)); quote.Tasks != 4 || quote.Reused != 2 || quote.Plans[0].Clusters[0].Tasks != 4 {
		t.Errorf("the quote is %+v", quote)
	}
	if !maps.Equal(before, r.tree("out")) {
		t.Error("a quote has changed the folder")
	}
	if aside := decode[api.Status](r.runs("1 2 6 7")).Aside; aside == nil || aside.Results != 2 || aside.Files != 3 {
		t.Errorf("it reports %+v as kept aside", aside)
	}
	for _, content := range []string{"5\n", "my notes", "my table", "25\n"} {
		r.keepsAside(content)
	}
	if r.read("out/plot.py") != "my plot" {
		t.Error("a file beside the results is gone")
	}
	r.isAsFresh()
	r.run(2, "fetch", "1").says("another application")

	r.rows("5", "7", "6", "4", "3", "2", "1")
	r.runs("", "--budget", "0.000001")
	r.runs("1 2 3 7", "--rerun", "2,5-6", "--rerun", "n=1")
	for _, wrong := range []string{"8", "n=8", "m=1", "some"} {
		r.startRun("--rerun", wrong).exits(2).says("--rerun")
	}
	r.write("app.yaml", squares+"env: {A: b}\n")
	r.run(0, quoting...).says("7 tasks", "the env changed")
	r.write("other.yaml", "script: echo other\n")
	r.run(2, "run", "other.yaml", "--out", "out").says("another application")
}

func TestAResultMovesOnlyIfItsTaskDoesNotUseItsIndex(t *testing.T) {
	r := newResearcher(t)
	r.write("seeded.sh", "echo program$PARAM_n >> ~/ran; echo $GRIDBROKER_TASK\n")
	r.write("app.yaml", `
estimate: 0.1s
sweep: rows.csv
stages:
- {name: plain, script: echo plain$PARAM_n | tee -a ~/ran}
- {name: word, command: [sh, -c, 'echo word$PARAM_n >> ~/ran; echo {{index}}']}
- {name: program, command: sh seeded.sh, inputs: [seeded.sh]}
- {name: finds, each: plain, script: echo finds$PARAM_n >> ~/ran; cat inputs/plain/$GRIDBROKER_TASK/stdout}
- {name: names, each: plain, script: echo names$PARAM_n >> ~/ran; wc inputs/plain/*/stdout}
`)
	r.rows("1", "2", "3")
	r.startRun().exits(0)
	r.ran()
	r.rows("1", "3", "2")
	r.runs("names2 names3 program2 program3 word2 word3").says("the index changed")
	r.isAsFresh()
}

const gathered = `
estimate: 0.1s
stages:
- {name: make, sweep: rows.csv, keep: %t, inputs: ['in/{{n}}'], script: 'echo $PARAM_n | tee -a ~/ran small; seq ${PARAM_n}0000 | tee large; mkdir empty; ln -s large link'}
- {name: sum, after: [make], script: 'echo sum >> ~/ran; test ! -e ~/fail; cat inputs/make/*/{small,link} | cksum; ls -d inputs/make/*/empty'}
`

func (r researcher) gathers(keep bool, rows ...string) {
	r.write("app.yaml", fmt.Sprintf(gathered, keep))
	r.rows(rows...)
	for _, row := range rows {
		r.write("in/"+row, "the input of "+row)
	}
}

func TestTheFolderIsEnoughAtASharedBroker(t *testing.T) {
	r := newResearcher(t)
	r.gathers(true, "1", "2")
	r.runs("1 2 sum")
	host := newUser(t)
	host.write("grid.yaml", "sites: ["+builtinSite("s", 1, "setup: export HOME="+host.home+", "+host.openHomes())+"]")
	broker := host.serve("--grid", "grid.yaml")
	ada := researcher{broker.member("lab")}
	broker.write("ran", "")
	ada.must(os.CopyFS(ada.path("out"), os.DirFS(r.path("out"))))
	ada.must(os.Remove(ada.path("out/.gridbroker/application.json")))
	ada.write("out/.gridbroker/application.json", strings.ReplaceAll(r.read("out/.gridbroker/application.json"), r.home, "/elsewhere"))
	ada.gathers(true, "1", "2")

	if status := decode[api.Status](ada.run(0, "run", "app.yaml", "--out", "out", "--json")); status.Tasks.Reused != 3 || status.Spent != 0 {
		t.Fatalf("the status is %+v", status)
	}
	for _, stored := range broker.tree(".local/state/gridbroker/files") {
		if strings.HasPrefix(stored, "the input of") || strings.HasPrefix(stored, "1\n2\n3\n") {
			t.Errorf("%.20q was sent, although no task ran", stored)
		}
	}
	if got := ada.run(0, "logs", "1", "make/2").stdout.String(); got != r.read("out/tasks/make/2/stdout") {
		t.Errorf("the log of a reused task is %.40q", got)
	}
	ada.run(0, "fetch", "1", "--out", "copy")
	ada.sameOutcome("copy", "out")

	ada.gathers(true, "3", "2", "1")
	for range 2 {
		ada.run(0, "submit", "app.yaml", "--out", "out", "--key", "once").says("Application 2 ")
	}
	ada.run(0, "resume", "2").says("4 of 4 done (2 reused)")
	if ran := (researcher{broker.user}).ran(); !slices.Equal(ran, []string{"3", "sum"}) {
		t.Errorf("%q ran", ran)
	}
	ada.gathers(true, "2")
	ada.run(0, "run", "app.yaml", "--out", "out")
	ada.run(0, "clean", "--older-than", "0s")
	ada.run(0, "fetch", "1", "--out", "late")
	ada.sameOutcome("late", "copy")
	ada.run(0, "run", "app.yaml", "--out", "fresh")
	ada.sameOutcome("out", "fresh")
}

func TestOutputsThatWereNotKeptComeFromTheBrokerOrAreMadeAgain(t *testing.T) {
	r := newResearcher(t)
	r.gathers(false, "1", "2")
	r.runs("1 2 sum")
	r.gathers(false, "3", "1", "2")
	r.runs("3 sum")
	r.run(0, "clean", "--older-than", "0s")
	r.runs("")
	r.gathers(false, "3", "1")
	r.runs("1 3 sum").says("were not kept")
	r.isAsFresh()
}

func TestRetryAndCleanLeaveReusedTasksWhole(t *testing.T) {
	r := newResearcher(t)
	r.gathers(true, "1", "2")
	r.runs("1 2 sum")
	r.gathers(true, "2", "3", "1")
	r.write("fail", "")
	r.startRun().exits(1)
	r.ran()
	r.must(os.Remove(r.path("fail")))
	r.run(0, "clean", "1")
	// The broker loses a file that it only has for the later stage.
	for name, stored := range r.tree(".local/state/gridbroker/files/inputs") {
		if stored == r.read("out/tasks/make/3/large") {
			r.must(os.Remove(r.path(".local/state/gridbroker/files/inputs/" + name)))
		}
	}
	status := decode[api.Status](r.run(0, "retry", "2", "--refresh-inputs", "--json"))
	r.costsAddUp(status)
	if ran := r.ran(); !slices.Equal(ran, []string{"1", "sum"}) || status.Tasks.Reused != 1 {
		t.Errorf("%q ran, and the status is %+v", ran, status)
	}
	r.runs("")
	r.isAsFresh()
}

func TestASampleLeavesOutReusedTasksAndIsReusedItself(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", squares)
	r.rows(rowsUpTo(20)...)
	r.startRun().exits(0)
	r.ran()
	r.rows(rowsUpTo(30)...)
	quote := decode[api.Quote](r.run(0, "quote", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--measure", "--json"))
	sampled := r.ran()
	if quote.Reused != 20 || len(sampled) != 4 || quote.Tasks != 6 {
		t.Fatalf("%q ran, and the quote is %+v", sampled, quote)
	}
	r.startRun("--detach").exits(0).says("6 tasks to run, 24 reused", "Application 2 was left unfinished")
	r.waitFor("the results", func() bool { return strings.Count(r.read("out/results.csv"), ",done,") == 30 })
	if ran := r.ran(); len(ran) != 6 || slices.ContainsFunc(ran, func(n string) bool { return slices.Contains(sampled, n) }) {
		t.Errorf("%q ran after %q", ran, sampled)
	}
}

func rowsUpTo(count int) (texts []string) {
	for n := range count {
		texts = append(texts, strconv.Itoa(n+1))
	}
	return texts
}

func TestASecondRunIsRefusedAndAKilledOneIsNotPaidForAgain(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", `
estimate: 0.1s
sweep: rows.csv
script: |
  until test -e ~/go || mkdir ~/first || mkdir ~/second; do sleep 0.05; done 2> /dev/null
  echo $PARAM_n | tee -a ~/ran
`)
	r.write("go", "")
	r.rows("1", "2", "3")
	r.runs("1 2 3")
	r.must(os.Remove(r.path("go")))
	first := r.startRun("--rerun", "all")
	r.waitFor("two results", func() bool {
		all := decode[[]api.Status](r.run(0, "status", "--json"))
		return len(all) == 2 && all[1].Tasks.Done == 2
	})
	r.startRun().exits(2).says("in use by another run")
	r.must(first.Process.Kill())
	first.end()
	finished := r.ran()
	second := r.startRun()
	r.waitFor("the quote", func() bool { return strings.Contains(second.output(), "Quote for") })
	r.write("go", "")
	second.exits(0).says("1 task to run, 2 reused")
	if ran := r.ran(); len(ran) != 1 || slices.Contains(finished, ran[0]) {
		t.Errorf("%q ran after %q", ran, finished)
	}
}

func TestKillsWhileResultsMoveLoseNone(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", "estimate: 0.01s\nsweep: rows.csv\ncommand: echo {{n}}\n")
	rows := rowsUpTo(400)
	r.rows(rows...)
	r.startRun().exits(0)
	for range 3 {
		rows = append(rows[len(rows)/3:], rows[:len(rows)/3]...)
		r.rows(rows...)
		run := r.startRun()
		r.waitFor("the quote", func() bool { return strings.Contains(run.output(), "Quote for") })
		for moving := false; !moving && run.stdout.String() == ""; time.Sleep(time.Millisecond) {
			moving = r.read("out/.gridbroker/moves.json") != ""
		}
		_ = run.Process.Kill()
		run.end()
		run.says("0 tasks to run")
	}
	r.runs("")
	for i, row := range rows {
		if got := r.read(fmt.Sprintf("out/tasks/%d/stdout", i+1)); got != row+"\n" {
			t.Fatalf("task %d printed %q, want %s", i+1, got, row)
		}
	}
	if left, _ := filepath.Glob(r.path("out/aside/*/tasks/*")); len(left) > 0 {
		t.Errorf("%d results are left aside", len(left))
	}
}

func TestAFolderWithoutRecordsIsReusedOrKept(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", squares)
	r.rows("1", "2")
	status := decode[api.Status](r.runs("1 2"))
	// This is all that the first release wrote beside the results.
	r.must(os.RemoveAll(r.path("out/.gridbroker")))
	r.write("out/.gridbroker/application.json", fmt.Sprintf(`{"id":"1","name":"app","origin":%q}`, status.Origin))
	r.must(os.CopyFS(r.path("old"), os.DirFS(r.path("out"))))
	r.rows("3", "2", "1")
	r.runs("3")
	r.isAsFresh()

	r.must(cmp.Or(os.RemoveAll(r.path("out")), os.Rename(r.path("old"), r.path("out"))))
	before := r.outcome("out")
	r.runs("1 2 3", "--state", "another")
	r.sameOutcome("out", "fresh")
	if !maps.Equal(r.outcome("out/aside/1"), before) {
		t.Errorf("it has kept %q", r.tree("out/aside"))
	}
}

func TestADamagedDefinitionStopsOnlyTheApplicationThatReuses(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", squares)
	r.rows("1", "2")
	r.runs("1 2")
	r.rows(rowsUpTo(6)...)
	r.run(0, "quote", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--measure")
	r.waitFor("the broker's end", func() bool { return len(r.processes()) == 0 })
	r.must(os.RemoveAll(r.path(".local/state/gridbroker/files/definitions")))
	if status := decode[api.Status](r.run(0, "status", "2", "--json")); status.State != api.Failed || status.Tasks.Reused != 2 {
		t.Errorf("the status is %+v", status)
	}
	r.ran()
	r.startRun().exits(0)
	if ran := r.ran(); slices.Contains(ran, "1") || slices.Contains(ran, "2") {
		t.Errorf("%q ran", ran)
	}
	r.isAsFresh()
}

func TestResultsKeepTheIdentityOfTheInputsThatMadeThem(t *testing.T) {
	r := newResearcher(t)
	r.write("app.yaml", squares+"inputs: [data]\n")
	r.rows("1", "2", "3")
	r.write("data", "first")
	r.write("fail-2", "")
	r.write("fail-3", "")
	r.startRun().exits(1)
	for _, step := range []struct {
		mended, data string
		exitCode     int
	}{{"fail-2", "second", 1}, {"fail-3", "third", 0}} {
		r.must(os.Remove(r.path(step.mended)))
		r.write("data", step.data)
		r.run(step.exitCode, "retry", "1", "--refresh-inputs")
	}
	r.run(0, "fetch", "1", "--out", "copy")
	r.must(cmp.Or(os.RemoveAll(r.path("out")), os.Rename(r.path("copy"), r.path("out"))))
	r.ran()
	r.write("data", "second")
	r.runs("1 3").says("the inputs changed")
}
