//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// runStages starts app.yaml on a grid.
func (u *user) runStages(grid, app string) *command {
	u.write("grid.yaml", grid)
	u.write("app.yaml", app)
	return u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")
}

// settledStages checks the money of a run that is over, and gives its rows by STAGE/INDEX.
func (u *user) settledStages(run *command, exitCode int) map[string]row {
	u.Helper()
	status, rows := decode[api.Status](run.exits(exitCode)), map[string]row{}
	var cost units.Credits
	for line := range strings.Lines(u.read("out/results.jsonl")) {
		var r struct {
			Stage string
			row
		}
		u.must(json.Unmarshal([]byte(line), &r))
		rows[fmt.Sprint(r.Stage, "/", r.Index)], cost = r.row, cost+r.Cost
	}
	if status.Held != 0 || status.OpenLeases != 0 || cost != status.Spent || len(rows) != status.Tasks.Total {
		u.Errorf("%d rows cost %s, but the status is %+v", len(rows), cost, status)
	}
	return rows
}

func (u *user) wantFile(name, want string) {
	u.Helper()
	if got := u.read(name); got != want {
		u.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (u *user) leasedStages() (stages []string) {
	for _, lease := range decode[api.Receipt](u.run(0, "receipt", "1", "--json")).Leases {
		stages = append(stages, lease.Stage)
	}
	return slices.Compact(stages)
}

const fourCores = "sites: [{name: lyon, clusters: [{name: c, cores_per_node: 4}]}]"

func TestWordcountCountsTheWords(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	configs, err := filepath.Abs("../../configs")
	u.must(err)
	u.run(0, "run", configs+"/examples/wordcount/app.yaml", "--grid", configs+"/grids/demo.yaml", "--out", "out").says("STAGE", "reduce")

	text, err := os.ReadFile(configs + "/examples/wordcount/text.txt")
	u.must(err)
	want, got := map[string]int{}, map[string]int{}
	for _, word := range regexp.MustCompile(`[a-z]+`).FindAllString(strings.ToLower(string(text)), -1) {
		want[word]++
	}
	for line := range strings.Lines(u.read("out/tasks/reduce/1/words.txt")) {
		count, word, _ := strings.Cut(strings.TrimSpace(line), " ")
		got[word], _ = strconv.Atoi(count)
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if table := u.read("out/results.csv"); !strings.HasPrefix(table, "stage,part,index,state,") || !strings.Contains(table, "\nreduce,,1,done,") {
		t.Errorf("the table is\n%s", table)
	}

	commonest := u.read("out/tasks/reduce/1/stdout")
	for task, want := range map[string]string{"reduce/1": commonest, "reduce": "==> task reduce/1 stdout\n" + commonest, "map": ""} {
		if got := u.run(0, "logs", "1", task).stdout.String(); got != want {
			t.Errorf("the logs of %s are %q, want %q", task, got, want)
		}
	}
	u.run(2, "logs", "1", "3").says("map/3")
	u.run(2, "logs", "1", "map/9").says("from 1 to 8")
	u.run(2, "logs", "1", "mpa/1").says(`did you mean "map"`)
}

func TestOutputsAreCarriedBetweenSites(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Only lyon has the cores for the first stage, and only nancy the memory for the second.
	rows := u.settledStages(u.runStages(`sites:
  - {name: lyon, clusters: [{name: c, cores_per_node: 2, memory: 1G}]}
  - {name: nancy, bandwidth: 100MB/s, clusters: [{name: c, cores_per_node: 1, memory: 8G}]}`, `
estimate: 1s
stages:
  - name: make
    sweep: {n: 1..3}
    resources: {cores: 2}
    script: |
      echo said $PARAM_n; mkdir 'é d'; head -c 3000000 /dev/urandom > 'é d/big'; cksum < 'é d/big' > sum
      echo "echo ran $PARAM_n" > tool; chmod +x tool
    outputs: ["*"]
  - name: use
    after: make
    sweep: {m: 1..2}
    resources: {memory: 4G}
    script: |
      for task in inputs/make/*; do cksum < "$task/é d/big" | cmp - $task/sum; cat $task/stdout; $task/tool; done > own 2>&1
    outputs: ["*"]`), 0)
	if rows["make/1"].Site != "lyon" || rows["use/2"].Site != "nancy" {
		t.Errorf("the rows are %+v", rows)
	}
	u.wantFile("out/tasks/use/2/own", "said 1\nran 1\nsaid 2\nran 2\nsaid 3\nran 3\n")
	if left, _ := os.ReadDir(u.path("out/tasks/use/2")); len(left) != 1 {
		t.Errorf("the second stage left %v", left)
	}
}

func TestADiamondRunsInOrderHoweverItIsListed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settledStages(u.runStages(fourCores, `
script: echo "$PARAM_me($(cat inputs/*/*/stdout 2>/dev/null | tr -d '\n'))"
stages:
  - {name: join, sweep: {me: j}, after: [left, right]}
  - {name: left, sweep: {me: l}, after: [split]}
  - {name: split, sweep: {me: s}}
  - {name: right, sweep: {me: [r, R]}, after: [split]}`), 0)
	u.wantFile("out/tasks/join/1/stdout", "j(l(s())r(s())R(s()))\n")
}

// flawed has a task that fails until the file "mended" exists.
const flawed = `
estimate: 1s
stages:
  - name: map
    sweep: {n: 1..3}
    script: '[ $PARAM_n != 2 ] || [ -e $HOME/mended ] || exit 4; echo $PARAM_n'
  - name: reduce
    after: map
    script: cat inputs/map/*/stdout
`

func TestAFailedTaskHoldsUpItsDependantsUntilARetry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runStages(fourCores, flawed)
	if rows := u.settledStages(run, 1); rows["map/2"].State != api.TaskFailed || rows["reduce/1"].Attempts != 0 {
		t.Errorf("the rows are %+v", rows)
	}
	run.says("1 task of map failed", "task map/2 (n=2)", "gridbroker retry 1")
	u.run(0, "logs", "1", "--failed").says("task map/2 (n=2) failed")
	u.settledStages(u.start("resume", "1", "--json"), 1)
	if leased := u.leasedStages(); !slices.Equal(leased, []string{"map"}) {
		t.Errorf("leases were bought for %q", leased)
	}
	u.write("mended", "")
	if rows := u.settledStages(u.start("retry", "1", "--json"), 0); rows["map/1"].Attempts != 1 {
		t.Errorf("the rows are %+v", rows)
	}
	u.wantFile("out/tasks/reduce/1/stdout", "1\n2\n3\n")
}

func TestAllowFailedLetsADependantStart(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{"map", "reduce"} {
		u := newUser(t)
		run := u.runStages(fourCores, strings.Replace(flawed, "name: "+stage, "name: "+stage+"\n    allow_failed: true", 1))
		u.settledStages(run, 1)
		u.wantFile("out/tasks/reduce/1/stdout", "1\n3\n")
	}
}

// chain has stages that each add one to what the last printed. The one at gate waits for the file "go".
func chain(stages, gate int) string {
	app := fmt.Sprintf(`
estimate: 1s
script: |
  echo $PARAM_n >> $HOME/ran
  while [ $PARAM_n = %d ] && [ ! -e $HOME/go ]; do sleep 0.05; done
  echo $(( $(cat inputs/*/1/stdout 2>/dev/null) + 1 ))
stages:
  - {name: s1, sweep: {n: 1}}
`, gate)
	for n := 2; n <= stages; n++ {
		app += fmt.Sprintf("  - {name: s%d, sweep: {n: %[1]d}, after: s%d}\n", n, n-1)
	}
	return app
}

func TestAChainBuysLeasesOnlyForStagesThatCanStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runStages(fourCores, chain(10, 3))
	u.waitFor("the third stage", func() bool { return strings.Contains(u.read("ran"), "3") })
	if leased := u.leasedStages(); !slices.Equal(leased, []string{"s1", "s2", "s3"}) {
		t.Errorf("leases were bought for %q", leased)
	}
	u.write("go", "")
	u.settledStages(run, 0)
	u.wantFile("out/tasks/s10/1/stdout", "10\n")
}

func TestResumeAfterAKillBetweenStages(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runStages(fourCores, chain(4, 4))
	for done := 1; done < 4; done++ {
		u.waitFor("the end of a stage", func() bool { return strings.Contains(run.output(), "Running") && u.status().Tasks.Done >= done })
		u.kill(func(process) bool { return true })
		run.end()
		run = u.start("resume", "1", "--json")
	}
	u.write("go", "")
	u.settledStages(run, 0)
	u.wantFile("out/tasks/s4/1/stdout", "4\n")
	if ran := u.read("ran"); strings.Count(ran, "1") != 1 {
		t.Errorf("the first stage ran again: %q", ran)
	}
}

func TestNothingStartsBeforeNotBefore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The delay counts from the submission, since a fixed time could be past when a loaded machine reads it.
	start := time.Now().Add(4 * time.Second)
	u.settledStages(u.runStages(fourCores, "command: date +%s\nestimate: 1s\nnot_before: 4s"), 0)
	if ran, _ := strconv.ParseInt(strings.TrimSpace(u.read("out/tasks/1/stdout")), 10, 64); ran < start.Unix() {
		t.Errorf("it ran at %d, before %d", ran, start.Unix())
	}
}

func TestAMoldableTaskGetsTheRanksThatTheObjectiveCallsFor(t *testing.T) {
	t.Parallel()
	for objective, want := range map[string]string{"cost": "2\n", "time": "6\n"} {
		u := newUser(t)
		u.settledStages(u.runStages(threeNodes, "script: echo $GRIDBROKER_CORES\nestimate: 10m\nranks: 2..16\noptimize: "+objective), 0)
		u.wantFile("out/tasks/1/stdout", want)
		u.run(0, "quote", "app.yaml", "--grid", "grid.yaml").says("RANKS")
	}
}

func TestTheFlagsOfARowBuyItsPlan(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	grid, err := filepath.Abs("../../configs/grids/demo.yaml")
	u.must(err)
	u.write("app.yaml", "command: echo\nsweep: {n: 1..100}\nestimate: 7m")
	quote := func(flags ...string) *command {
		return u.run(0, append([]string{"quote", "app.yaml", "--grid", grid}, flags...)...)
	}
	plans := decode[api.Quote](quote("--json")).Plans
	table := quote("--plot", "front.svg").says("the best possible time", "* the chosen one").stdout.String()
	rows := regexp.MustCompile(`--budget \S+ --deadline \S+`).FindAllString(table, -1)
	if len(rows) != len(plans) || len(rows) < 3 || !strings.Contains(u.read("front.svg"), "<svg") {
		t.Fatalf("%d plans, but the quote is\n%s", len(plans), table)
	}
	for i, flags := range rows {
		bought := decode[api.Quote](quote(append(strings.Fields(flags), "--json")...)).Plans
		plan := bought[slices.IndexFunc(bought, func(plan api.Plan) bool { return plan.Chosen })]
		if plan.Cost > plans[i].Budget || plan.Duration > plans[i].Deadline {
			t.Errorf("%s buys %+v", flags, plan)
		}
	}
}

func TestResumeAfterAStopForFailuresRunsTheRest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := u.runStages("sites: [{name: lyon, clusters: [{name: c, cores_per_node: 1}]}]", `
script: '[ $PARAM_n != 1 ] || exit 4; while [ ! -e $HOME/go ]; do sleep 0.05; done'
sweep: {n: 1..4}
estimate: 1s
max_failures: 0`)
	run.exits(1).says("gridbroker resume 1")
	u.write("go", "")
	if rows := u.settledStages(u.start("resume", "1", "--json"), 1); rows["/1"].Attempts != 1 || rows["/4"].State != api.TaskDone {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestARemoteAgentGetsTheOutputsOfEarlierStages(t *testing.T) {
	t.Parallel()
	_, member, keeper := federation(t)
	keeper.startAgent()
	member.runShared(`
estimate: 1s
stages:
  - {name: make, script: echo small; head -c 500000 /dev/zero > big, outputs: [big]}
  - {name: use, after: make, script: cat inputs/make/1/stdout; wc -c < inputs/make/1/big}`).exits(0)
	member.wantFile("out/tasks/use/1/stdout", "small\n500000\n")
}
