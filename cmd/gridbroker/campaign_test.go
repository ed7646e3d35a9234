//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

const campaignGrid = `sites:
  - {name: a, data: {genome: ref}, setup: 'hello() { export FROM_SITE=$1; }', clusters: [{name: c, cores_per_node: 2, labels: [SSD]}]}
  - {name: b, data: {lost: nowhere}, clusters: [{name: c, cores_per_node: 2}]}
`

func campaign(t *testing.T, app string) *user {
	u := newUser(t)
	u.write("grid.yaml", campaignGrid)
	u.write("ref", "ACGT\n")
	u.write("app.yaml", app)
	return u
}

func (u *user) runOnGrid(exitCode int) *command {
	u.Helper()
	return u.run(exitCode, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")
}

func (u *user) holds(name, want string) {
	u.Helper()
	if got := u.read(name); got != want {
		u.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestTasksGetTheirVariablesSetupAndData(t *testing.T) {
	t.Parallel()
	u := campaign(t, `
sweep: {seed: ["a b", "$(id)"]}
env: {REF: "{{data.Genome}}", SEED: "s={{seed}}", MODE: "it's"}
setup: {a: 'hello $MODE; export OWN=yes', default: 'false'}
script: echo "$FROM_SITE $OWN $SEED $(cat "$REF")"
`)
	u.runOnGrid(0)
	u.holds("out/tasks/2/stdout", "it's yes s=$(id) ACGT\n")
}

func TestSitesAndLabelsAndDataNarrowTheChoice(t *testing.T) {
	t.Parallel()
	u := campaign(t, "")
	for keys, c := range map[string]struct {
		exitCode int
		phrase   string
	}{
		"sites: [b]":                           {0, `"site": "b"`},
		"resources: {labels: ssd}":             {0, `"site": "a"`},
		"sites: [b], resources: {labels: ssd}": {2, "lacks the label ssd"},
		"sites: [a, bb]":                       {2, `there is no site \"bb\"`},
		"env: {X: '{{data.hg38}}'}":            {2, "lists no data set hg38"},
		"resources: {gpus: 1}":                 {2, "GPUs"},
	} {
		u.write("app.yaml", "{command: 'true', estimate: 1s, "+keys+"}")
		u.run(c.exitCode, "quote", "app.yaml", "--grid", "grid.yaml", "--json").says(c.phrase)
	}
	u.write("app.yaml", "command: cat {{data.lost}}")
	if status := decode[api.Status](u.runOnGrid(1).says("the data set lost is not on the node", "nowhere")); status.Spent != 0 || status.Tasks.Failed != 0 {
		t.Errorf("got %+v", status)
	}
}

func TestAFailingSetupIsToldOnceAndCostsLittle(t *testing.T) {
	t.Parallel()
	u := campaign(t, "{budget: 5, estimate: 1m, sweep: {n: 1..100}, command: 'true', setup: 'echo loading; echo no module gcc/99 >&2; false'}")
	said := u.run(1, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").says("at a, the setup failed", "at b, the setup failed", "loading").output()
	receipt := decode[api.Receipt](u.run(0, "receipt", "1", "--json"))
	if strings.Count(said, "no module gcc/99") != 2 || receipt.Tasks.Failed != 0 || receipt.Spent > units.Credit/50 {
		t.Errorf("got %+v, and\n%s", receipt, said)
	}

	u = campaign(t, "{estimate: 10s, sweep: {n: 1..8}, command: 'true', setup: {a: 'false'}}")
	if status := decode[api.Status](u.runOnGrid(0)); len(status.Notes) > 1 || u.settled(status)[0].Site != "b" {
		t.Errorf("got %+v", status)
	}
}

func TestEachTaskGetsAndReturnsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	u := campaign(t, `
sweep: {sample: [x, "y*", yy]}
inputs: [ref, "reads/{{sample}}.fq"]
outputs: [{{sample}}.out]
script: ls reads; cat ref reads/* >"$PARAM_sample.out"; touch yz.out
`)
	large := strings.Repeat("G", 300_000)
	for sample, reads := range map[string]string{"x": large, "y*": "star", "yy": "T"} {
		u.write("reads/"+sample+".fq", reads)
	}
	u.settled(decode[api.Status](u.runOnGrid(0)))
	u.holds("out/tasks/2/stdout", "y*.fq\n")
	u.holds("out/tasks/1/x.out", "ACGT\n"+large)
	if files, _ := os.ReadDir(u.path("out/tasks/2")); len(files) != 2 {
		t.Errorf("task 2 left %v", files)
	}
	for value, phrase := range map[string]string{"z": `for task 2, "reads/z.fq" is not found`, "../ref": "outside the application's folder"} {
		u.write("app.yaml", "{command: 'true', inputs: ['reads/{{s}}.fq'], sweep: {s: [x, "+value+"]}}")
		u.run(2, "quote", "app.yaml").says(phrase)
	}
}

func TestEachStartsWhenItsOwnIsDoneAndWhereThatRan(t *testing.T) {
	t.Parallel()
	u := campaign(t, "")
	u.write("grid.yaml", "sites: [{name: a, bandwidth: 0.01MB/s, clusters: [{name: c, cores_per_node: 4}]}, {name: b, bandwidth: 0.01MB/s, clusters: [{name: c, cores_per_node: 4}]}]")
	u.write("app.yaml", fmt.Sprintf(`
estimate: 1s
max_failures: 100%%
stages:
  - name: align
    sites: [b]
    sweep: {sample: [quick, slow, bad]}
    keep: false
    outputs: [large, small]
    script: |
      [ $PARAM_sample != slow ] || until [ -e %[1]s/called-quick ]; do sleep 0.1; done
      [ $PARAM_sample != bad ] || [ -e %[1]s/mended ] || exit 3
      head -c 5000000 <(yes $PARAM_sample) >large; echo $PARAM_sample >small; echo aligned
  - name: call
    each: align
    script: touch %[1]s/called-$PARAM_sample; echo $GRIDBROKER_SITE inputs/*/* $(cat inputs/align/*/small) $(wc -c <inputs/align/$GRIDBROKER_TASK/large)
  - {name: merge, after: [call], script: 'cat inputs/call/*/stdout | wc -l'}
`, u.home))
	if status := decode[api.Status](u.runOnGrid(1)); status.Tasks != (api.TaskCounts{Total: 7, Done: 4, Failed: 1}) || status.StoppedEarly {
		t.Errorf("got %+v", status)
	}
	u.write("mended", "")
	u.run(0, "retry", "1")
	u.holds("out/tasks/call/2/stdout", "b inputs/align/2 slow 5000000\n")
	u.holds("out/tasks/call/3/stdout", "b inputs/align/3 bad 5000000\n")
	u.holds("out/tasks/merge/1/stdout", "3\n")
	u.holds("out/tasks/align/1/stdout", "aligned\n")
	u.holds("out/tasks/align/1/small", "")
}

func TestResultsBecomeColumns(t *testing.T) {
	t.Parallel()
	u := campaign(t, "{sweep: results.csv, script: 'printf %s \"$PARAM_text\" >\"$GRIDBROKER_RESULT\"'}")
	u.write("results.csv", `text
"{""loss"": 0.10, ""note"": ""=1+1 NaN"", ""layers"": [1, 2]}"
"{""loss"": NaN, ""id"": 12345678901234567890}"
[1]
`)
	u.runOnGrid(1).says("is not one JSON object")
	for file, phrases := range map[string][]string{
		"csv":   {"attempts,result.id,result.layers,result.loss,result.note,inputs_version,", `,,"[1,2]",0.10,'=1+1 NaN,1,`, ",12345678901234567890,,NaN,,1,"},
		"jsonl": {`"result.id":null,"result.layers":[1,2],"result.loss":0.10,"result.note":"=1+1 NaN","inputs_version":1,`, `"result.loss":"NaN"`},
	} {
		for _, phrase := range phrases {
			if got := u.read("out/results." + file); !strings.Contains(got, phrase) {
				t.Errorf("results.%s lacks %q:\n%s", file, phrase, got)
			}
		}
	}
}

func TestRetryChangesWalltimeMemoryAndInputs(t *testing.T) {
	t.Parallel()
	u := campaign(t, "{walltime: 1s, sweep: {n: [0, 1.5]}, inputs: [job], command: 'sh job {{n}}'}")
	u.write("job", "[ $1 = 0 ] && exit; until [ -e ~/go ]; do sleep 0.05; done; sleep $1; exit 1")
	u.runOnGrid(1).says("past its walltime")
	u.write("go", "")
	// On a busy machine the first task may pass a walltime of 1s too. After this retry it is done either way.
	before := u.settled(decode[api.Status](u.run(1, "retry", "1", "--walltime", "1m", "--memory", "64M", "--json").says("exit code 1")))
	u.write("job", "echo mended")
	u.run(2, "retry", "1", "--memory", "80M").says("nothing was retried", `"job"`, "retry 1 --memory 80M --refresh-inputs", "--keep-inputs")
	u.run(2, "retry", "1", "2").says(`"job"`, "retry 1 2 --keep-inputs")
	u.run(2, "retry", "1", "--keep-inputs", "--refresh-inputs").says("not both")
	if rows := u.settled(decode[api.Status](u.run(1, "retry", "1", "--keep-inputs", "--json"))); rows[1].Attempts != before[1].Attempts+1 {
		t.Errorf("after three refusals and one retry, %+v became %+v", before[1], rows[1])
	}
	u.run(2, "retry", "1", "--memory", "lots")
	app := u.read("app.yaml")
	u.write("app.yaml", strings.Replace(app, "1.5", "2", 1))
	u.run(2, "retry", "1").says(`"sweep" has changed`, "same --out", "--keep-inputs")
	u.run(2, "retry", "1", "--refresh-inputs").says(`"sweep" has changed`)
	u.write("app.yaml", app)
	rows := u.settled(decode[api.Status](u.run(0, "retry", "1", "--refresh-inputs", "--json")))
	u.holds("out/tasks/2/stdout", "mended\n")
	if before[0].State != api.TaskDone || rows[0].Attempts != before[0].Attempts {
		t.Errorf("%+v became %+v", before, rows)
	}
}

func TestTwoTasksNeverShareAGPU(t *testing.T) {
	for _, c := range []struct {
		manager func(*testing.T) manager
		keys    string
	}{
		{func(*testing.T) manager { return builtinManager() }, "cores_per_node: 4, gpus_per_node: 2"},
		{realSlurm, "queue: gpu"},
		{realOAR, `properties: "host = 'oarnode4'"`},
	} {
		t.Run(c.keys, func(t *testing.T) {
			t.Parallel()
			name, u := c.manager(t).name, newUser(t)
			u.write("grid.yaml", fmt.Sprintf("sites: [{name: s, manager: %s, spool: spool, clusters: [{name: c, gpu_price: 100, %s}]}]", name, c.keys))
			// A task holds a folder of its device's name, and the first two wait for each other.
			u.write("app.yaml", fmt.Sprintf(`
sweep: {n: 1..8}
estimate: 20s
resources: {gpus: 1}
script: |
  set -e; cd %s; mkdir "busy-$CUDA_VISIBLE_DEVICES"; touch "seen-$CUDA_VISIBLE_DEVICES"
  until [ -e seen-0 ] && [ -e seen-1 ]; do sleep 0.1; done
  sleep 0.2; rmdir "busy-$CUDA_VISIBLE_DEVICES"
`, u.home))
			u.startProgram("env", "SLURM_CONF="+os.Getenv("SLURM_CONF"), binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").exits(0)
			receipt := decode[api.Receipt](u.run(0, "receipt", "1", "--json"))
			var least float64
			for _, lease := range receipt.Leases {
				least += 100 * lease.Elapsed.Duration().Hours()
			}
			if seen, _ := filepath.Glob(u.path("seen-*")); len(seen) != 2 || receipt.Spent.Float() < least {
				t.Errorf("tasks saw %v, for %+v", seen, receipt)
			}
		})
	}
}

func TestWholeNodesArePaidForAndFilled(t *testing.T) {
	t.Parallel()
	u := campaign(t, "{estimate: 10s, sweep: {n: 1..3}, optimize: cost, command: 'true'}")
	u.write("grid.yaml", "sites: [{name: s, clusters: [{name: c, nodes: 3, cores_per_node: 8, whole_nodes: true}]}]")
	u.runOnGrid(0)
	if leases := decode[api.Receipt](u.run(0, "receipt", "1", "--json")).Leases; len(leases) != 1 || leases[0].BilledCores != 8 {
		t.Errorf("got %+v", leases)
	}
}
