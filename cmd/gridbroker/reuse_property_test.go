//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

var editSeeds = flag.Int("edit-seeds", 3, "how many sequences of edits to try reuse on")

// edited is a pipeline as its user has left it. Each task prints all that it was made from. Only its first attempt
// adds that to "ran", since a busy machine may cut one short.
type edited struct {
	researcher
	random *rand.Rand
	values []string
	// The others are the versions of those parts of it.
	script, input, env, check, sum int
	// have counts the results that the folder should hold, by what their tasks print.
	have map[string]int
}

func (e *edited) save() {
	e.rows(e.values...)
	e.write("input", strconv.Itoa(e.input))
	e.write("app.yaml", fmt.Sprintf(`
estimate: 0.1s
sample_budget: 0
stages:
- name: sum
  after: [check]
  script: echo sum%d:$(cat inputs/check/*/stdout | tr '\n' +) | tee -a ~/ran${GRIDBROKER_ATTEMPT#1}
- name: make
  sweep: rows.csv
  inputs: [input]
  env: {VERSION: %d}
  script: |
    while test -e ~/hold && test $(wc -l < ~/ran) -ge $(cat ~/hold); do sleep 0.05; done 2> /dev/null
    seq 3000 > large; echo $PARAM_n >> large; echo "{\"n\": $PARAM_n}" > $GRIDBROKER_RESULT
    echo make%d.$(cat input).$VERSION.$PARAM_n | tee -a ~/ran${GRIDBROKER_ATTEMPT#1}
- name: check
  each: make
  script: test $(tail -n 1 inputs/make/*/large) = $PARAM_n; echo check%d:$(cat inputs/make/*/stdout) | tee -a ~/ran${GRIDBROKER_ATTEMPT#1}
`, e.sum, e.env, e.script, e.check))
}

// prints gives what each task should print, by its folder.
func (e *edited) prints() map[string]string {
	lines, all := map[string]string{}, ""
	for i, value := range e.values {
		made := fmt.Sprintf("make%d.%d.%d.%s", e.script, e.input, e.env, value)
		lines[fmt.Sprint("make/", i+1)], lines[fmt.Sprint("check/", i+1)] = made, fmt.Sprintf("check%d:%s", e.check, made)
		all += lines[fmt.Sprint("check/", i+1)] + "+"
	}
	lines["sum/1"] = fmt.Sprintf("sum%d:%s", e.sum, all)
	return lines
}

// edit makes one change. There are few values and versions, so that rows repeat and old tasks come back.
func (e *edited) edit() {
	const mostRows = 8
	switch at, kind := e.random.IntN(len(e.values)), e.random.IntN(11); {
	case kind < 2 && len(e.values) < mostRows:
		e.values = slices.Insert(e.values, at, strconv.Itoa(e.random.IntN(6)))
	case kind < 4 && len(e.values) > 2:
		e.values = slices.Delete(e.values, at, at+1)
	case kind < 6:
		e.random.Shuffle(len(e.values), func(a, b int) { e.values[a], e.values[b] = e.values[b], e.values[a] })
	default:
		*[]*int{&e.script, &e.input, &e.env, &e.check, &e.sum}[kind-6] ^= 1
	}
}

func countValues(lines map[string]string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		counts[line]++
	}
	return counts
}

// checkRan fails if a task ran whose result was there, and all that it reads too.
func (e *edited) checkRan() {
	e.Helper()
	mayRun := countValues(e.prints())
	for line := range mayRun {
		mayRun[line] = max(mayRun[line]-e.have[line], 0)
	}
	for line, count := range maps.Clone(mayRun) {
		for reader := range mayRun {
			if reader != line && strings.Contains(reader, line) {
				mayRun[reader] += count
			}
		}
	}
	for _, line := range e.ranWithRepeats() {
		if mayRun[line]--; mayRun[line] < 0 {
			e.Fatalf("%s ran again", line)
		}
	}
}

func (e *edited) nowHas(lines map[string]string) {
	for line, count := range countValues(lines) {
		e.have[line] = max(e.have[line], count)
	}
}

// runAndKill kills a run once some of its tasks have finished, or at any moment before.
func (e *edited) runAndKill(flags ...string) {
	limit := 1 + e.random.IntN(3)
	e.write("hold", strconv.Itoa(limit))
	before := len(decode[[]api.Status](e.run(0, append([]string{"status", "--json"}, flags...)...)))
	run := e.startRun(flags...)
	if pause := time.Duration(e.random.IntN(600)) * time.Millisecond; e.random.IntN(3) == 0 {
		time.Sleep(pause)
	} else {
		e.waitFor("some tasks, or the end", func() bool { return strings.Count(e.read("ran"), "\n") >= limit || run.stdout.String() != "" })
		time.Sleep(pause)
	}
	// The broker and the workers die with it, or go on.
	withAll := e.random.IntN(2) == 0
	e.Log("it is killed; with all its processes:", withAll)
	e.kill(func(p process) bool { return withAll || p.pid == run.Process.Pid })
	run.end()
	e.must(os.Remove(e.path("hold")))
	// Which tasks have finished is only known once the leases are settled.
	if all := decode[[]api.Status](e.run(0, append([]string{"status", "--json"}, flags...)...)); len(all) > before {
		id, done := all[len(all)-1].ID, map[string]string{}
		if !all[len(all)-1].AtRest() {
			e.run(0, append([]string{"cancel", id}, flags...)...)
		}
		e.run(0, append([]string{"fetch", id, "--out", "seen"}, flags...)...)
		for line := range strings.Lines(e.read("seen/results.jsonl")) {
			var task struct {
				Stage string
				row
			}
			e.must(json.Unmarshal([]byte(line), &task))
			if name := fmt.Sprint(task.Stage, "/", task.Index); task.State == api.TaskDone {
				done[name] = e.prints()[name]
			}
		}
		e.must(os.RemoveAll(e.path("seen")))
		defer e.nowHas(done)
	}
	e.checkRan()
}

func TestAfterAnyEditsTheFolderIsAsFreshAndNoUnchangedTaskRanTwice(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*editSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &edited{researcher: newResearcher(t), random: rand.New(rand.NewPCG(seed, 18)), values: []string{"0", "1", "2", "2"}, have: map[string]int{}}
			e.write("ran", "")
			state := []string{"--state", "state"}
			for step := range 6 {
				for range e.random.IntN(3) {
					e.edit()
				}
				e.save()
				t.Logf("step %d: %v", step, e.prints()["sum/1"])
				if step < 5 && e.random.IntN(3) == 0 {
					e.runAndKill(state...)
					continue
				}
				e.costsAddUp(decode[api.Status](e.startRun(state...).exits(0)))
				e.checkRan()
				e.nowHas(e.prints())
				got := e.tree("out/tasks")
				maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/large") })
				if !maps.Equal(got, e.files()) {
					t.Fatalf("the folder holds %q, want %q", got, e.files())
				}
				switch e.random.IntN(4) {
				case 0:
					e.run(0, append([]string{"clean", "--older-than", "0s"}, state...)...)
				case 1:
					state[1] = fmt.Sprint("state-", step)
				}
			}
			e.isAsFresh()
		})
	}
}

func (e *edited) files() map[string]string {
	files := map[string]string{}
	for folder, line := range e.prints() {
		files[folder+"/stdout"] = line + "\n"
	}
	return files
}
