package application

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

func requestOfTask(stage api.Stage, index int) Request {
	return RequestsOf(&stage).Of(sweep.Values(stage.Sweep, index))
}

func TestEachTaskReadsItsRequestFromTheSweep(t *testing.T) {
	inProject(t)
	write(t, "p/jobs.csv", "A title\nThreads,GB,Run time,gpus,kind\n 4 ,1.5,10m,0,\n1,8,02:00:00,2,ssd\n", 0o644)
	app := mustLoad(t, `
command: "true"
sweep: jobs.csv
estimate: {{run_time}}
walltime: 3h
resources: {cores: {{threads}}, memory: "{{gb}}G", gpus: "{{gpus}}", gpu_type: a100, labels: [fast, "{{kind}}"]}`)
	walltime := units.Seconds(3 * time.Hour)
	for i, want := range []Request{
		{Resources: units.Resources{Cores: 4, Memory: 1536 * units.MiB}, Labels: "fast", Estimate: units.Seconds(10 * time.Minute), Walltime: walltime},
		{Resources: units.Resources{Cores: 1, Memory: 8 * units.GiB, GPUs: 2}, GPUType: "a100", Labels: "fast,ssd", Estimate: units.Seconds(2 * time.Hour), Walltime: walltime},
	} {
		if got := requestOfTask(app.Stage, i+1); got != want {
			t.Errorf("task %d asks for %+v, want %+v", i+1, got, want)
		}
	}

	revised, err := Revise(app, api.Revision{Memory: 4 * units.GiB}, []int{0})
	must(t, err)
	if small, large := requestOfTask(revised.Stage, 1), requestOfTask(revised.Stage, 2); small.Resources.Memory != 4*units.GiB || large.Resources.Memory != 8*units.GiB {
		t.Errorf("after a retry with 4G they ask for %+v and %+v", small, large)
	}
	SetEstimate(&revised.Stage, 1)
	if requestOfTask(revised.Stage, 2).Estimate != 1 || requestOfTask(app.Stage, 2).Estimate == 1 {
		t.Error("an estimate for all must replace the tasks' own, in that copy alone")
	}
}

func TestAStageThatFollowsAnotherTakesItsRequestsFromTheSameRows(t *testing.T) {
	inProject(t)
	app := mustLoad(t, `
command: "true"
resources: {cores: "{{n}}"}
stages:
  - {name: a, sweep: {n: [2, 3]}}
  - {name: b, each: a}
  - {name: c, after: b, resources: {cores: 8}}`)
	if b, c := requestOfTask(app.Stages[1].Stage, 2), app.Stages[2]; b.Resources.Cores != 3 || c.Resources.Cores != 8 || c.PerTask != nil {
		t.Errorf("b asks for %+v, and c is %+v", b, c)
	}
}

func TestABadRequestIsRefusedWithItsRowAndValue(t *testing.T) {
	inProject(t)
	write(t, "p/jobs.csv", "n,m,t\n2,1G,1m\n0,lots,\n", 0o644)
	for keys, want := range map[string]string{
		"sweep: jobs.csv\nresources:\n  cores: '{{n}}'":              `app.yaml:4: cores: in row 2 of the sweep, where n is "0", 0 is out of range`,
		"sweep: jobs.csv\nresources: {memory: '{{m}}'}":              `memory: in row 2 of the sweep, where m is "lots"`,
		"sweep: jobs.csv\nwalltime: '{{t}}'":                         `walltime: in row 2 of the sweep, where t is "", the value is empty`,
		"sweep: {t: [1m, 5]}\nestimate: '{{t}}'":                     `estimate: for task 2, where t is "5"`,
		"sweep: {r: [4, 1]}\nresources: {nodes: 2, ranks: '{{r}}'}":  `ranks: for task 2, where r is "1", 1 would leave some of the 2 nodes empty`,
		"sweep: {threads: [1]}\nresources: {cores: '{{thread}}'}":    "did you mean {{threads}}",
		"sweep: {n: [1]}\nresources: {cores: '{{index}}'}":           "only the task's number",
		"sweep: {n: [2]}\nranks: '1..{{n}}'":                         "the same for all tasks",
		"sweep: {n: 1..200}\nresources: {cores: '{{n}}'}":            "limit of 128 combinations",
		"sweep: {n: 1..1000000}\nresources: {memory: '{{n}}M'}":      "at most 100,000 tasks",
		"sweep: {n: [1]}\nresources: {cores: '{{n}}', nodes: {{n}}}": "write cores_per_node",
	} {
		_, err := load(t, "command: 'true'\n"+keys)
		wantError(t, keys, err, want)
	}
	err := Check(api.Application{Stage: api.Stage{Command: []string{"true"}, PerTask: map[string]string{"core": "1"}}})
	wantError(t, "an unknown key", err, `per_task: "core" cannot differ`)
}
