//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// buildImage makes a folder and a file NAME.sif of busybox, in which /edition holds a text. It gives the path of Apptainer.
func (u *user) buildImage(name, edition string) (apptainer string) {
	u.Helper()
	apptainer = needs.Variable(u, "GRIDBROKER_TEST_APPTAINER")
	busybox, err := os.ReadFile(needs.Program(u, "busybox"))
	u.must(err)
	u.write(name+"/edition", edition)
	u.write(name+"/.singularity.d/env/90-environment.sh", "export COLOUR=image OMP_NUM_THREADS=64 OF_IMAGE=yes\n")
	// Apptainer sets the variables that it is given after this file, which every built image has.
	u.write(name+"/.singularity.d/env/99-base.sh", "")
	u.must(os.MkdirAll(u.path(name+"/bin"), 0o755))
	u.must(os.WriteFile(u.path(name+"/bin/busybox"), busybox, 0o755))
	for _, program := range []string{"sh", "cat", "sleep", "echo", "rm"} {
		_ = os.Symlink("busybox", u.path(name+"/bin/"+program))
	}
	build := exec.Command(apptainer, "build", "--force", u.path(name+".sif"), u.path(name))
	build.Env = []string{"HOME=" + u.home, "PATH=" + filepath.Dir(apptainer) + ":/usr/bin:/bin"}
	if printed, err := build.CombinedOutput(); err != nil {
		u.Fatalf("%v: %s", err, printed)
	}
	return apptainer
}

// wrapApptainer puts a program in the folder "module" that lists its calls in "calls". It takes every address for image.sif.
func (u *user) wrapApptainer(apptainer, name string) (setup string) {
	u.write("module/"+name, fmt.Sprintf("#!/bin/sh\necho \"$*\" >> %[1]s/calls\n[ \"$2\" != pull ] || exec cp %[1]s/image.sif \"$3\"\nPATH=$PATH:%[2]s exec %[3]s \"$@\"\n",
		u.home, filepath.Dir(apptainer), apptainer))
	u.must(os.Chmod(u.path("module/"+name), 0o755))
	return fmt.Sprintf("setup: 'export PATH=%s:$PATH'", u.path("module"))
}

func TestTasksRunInTheirImageWhichIsPartOfTheirIdentity(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	setup := u.wrapApptainer(u.buildImage("image", "first "), "singularity")
	// Apptainer itself shares /tmp and the home folder.
	data, err := os.MkdirTemp("/var/tmp", `a,b:"c`)
	u.must(err)
	defer os.RemoveAll(data)
	u.must(os.WriteFile(filepath.Join(data, "set"), []byte("data "), 0o644))
	u.must(os.Symlink(data, u.path("link")))
	u.write("grid.yaml", "sites: ["+builtinSite("bare", 1, "data: {ref: link}")+", "+builtinSite("loaded", 10, "data: {ref: link}, "+setup)+"]")
	u.write("input", "input ")
	u.write("app.yaml", `
container: image.sif
sweep: {word: ["$(echo run)", b]}
inputs: [input]
estimate: 1s
env: {COLOUR: "{{word}}", REF: "{{data.ref}}"}
script: |
  cat /edition input "$REF/set" > made
  echo "$PARAM_word $COLOUR $OMP_NUM_THREADS $OF_IMAGE"
  echo '{"x": 1}' > "$GRIDBROKER_RESULT"`)
	flags := []string{"app.yaml", "--grid", "grid.yaml", "--out", "out"}
	u.run(0, append([]string{"run"}, flags...)...)
	u.wantFile("out/tasks/1/made", "first input data ")
	u.wantFile("out/tasks/1/stdout", "$(echo run) $(echo run) 1 yes\n")
	u.wantFile("out/tasks/1/stderr", "")
	if results := u.read("out/results.csv"); !strings.Contains(results, "result.x") || strings.Contains(results, "bare") {
		t.Errorf("the results are %s", results)
	}
	if quote := decode[api.Quote](u.run(0, append([]string{"quote", "--json"}, flags...)...)); quote.Reused != 2 {
		t.Errorf("%d tasks are reused", quote.Reused)
	}
	u.run(0, append([]string{"run", "--rerun", "all"}, flags...)...)
	// With FUSE it is not unpacked at all.
	unpacked := func() []string {
		found, _ := filepath.Glob(u.path(".local/state/gridbroker/spool/*-inputs/*/*-unpacked"))
		return found
	}
	if builds := strings.Count(u.read("calls"), "build --sandbox"); builds > 1 || len(unpacked()) != builds {
		t.Errorf("the image was unpacked %d times, to %v", builds, unpacked())
	}
	u.buildImage("image", "second ")
	u.run(0, append([]string{"run"}, flags...)...).says("container changed")
	u.wantFile("out/tasks/2/made", "second input data ")

	u.run(0, "clean", "--older-than", "0s")
	if left := unpacked(); len(left) > 0 {
		t.Errorf("clean leaves %v", left)
	}
}

func TestASiteThatCannotRunTheImageCostsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("text.sif", "no image")
	u.write("grid.yaml", "sites: ["+builtinSite("loaded", 1000, "apptainer: "+needs.Variable(t, "GRIDBROKER_TEST_APPTAINER"))+"]")
	u.run(2, "quote", "--container", "text.sif", "--", "true").says("it has no Apptainer")
	u.run(2, "quote", "--grid", "grid.yaml", "--container", "~/absent.sif", "--", "true").says("it has no image at ~/absent.sif")
	run := u.run(1, "run", "--grid", "grid.yaml", "--container", "text.sif", "--json", "--", "true")
	if status := decode[api.Status](run); status.Spent != 0 || !strings.Contains(run.output(), "the image text.sif does not start") {
		t.Errorf("it spent %v, and says %s", status.Spent, run.output())
	}
}

func TestAnAddressIsFetchedOnceAndExitCodesPassThrough(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	setup := u.wrapApptainer(u.buildImage("image", "fetched"), "apptainer")
	u.write("grid.yaml", "sites: ["+builtinSite("loaded", 1, setup)+"]")
	u.write("project/job", "exit 7")
	u.write("app.yaml", `
container: docker://registry.invalid/image:1
workdir: project
estimate: 1s
max_failures: 100%
stages:
  - {name: fine, script: "#!/bin/sh\ncat /edition > made"}
  - {name: failing, command: sh job}
  - {name: absent, command: python3}
  - {name: killed, script: kill -SEGV $$}
  - {name: slow, walltime: 5s, script: "trap 'echo asked' TERM; echo ready; while :; do sleep 0.1 || :; done"}`)
	u.run(1, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	u.wantFile("project/made", "fetched")
	// On a crowded machine the walltime may pass before the script starts.
	if printed := u.read("out/tasks/slow/1/stdout"); printed != "" && printed != "ready\nasked\n" {
		t.Errorf("at its walltime the task prints %q", printed)
	}
	u.run(0, "tasks", "1").says("exit code 7", "exit code 127", "exit code 139")
	if pulls := strings.Count(u.read("calls"), " pull "); pulls != 1 {
		t.Errorf("it was fetched %d times", pulls)
	}
	u.write("commands", "cat /edition | cat")
	u.run(0, "run", "--commands", "commands", "--container", "image", "--grid", "grid.yaml", "--out", "listed")
	u.wantFile("listed/tasks/1/stdout", "fetched")
}

func TestAContainerCanBeEnteredAndAskedToSave(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: ["+builtinSite("loaded", 1, "apptainer: "+u.buildImage("image", "inside"))+"]")
	u.write("saver", "[ ! -e state.ck ] || exec cat state.ck\ntrap 'echo saved >> state.ck; exit 0' USR1\necho ready; while :; do sleep 0.1; done")
	u.write("app.yaml", "{container: image, inputs: [saver], script: 'sh saver; echo end', estimate: 1m, checkpoint: {files: [state.ck], signal: USR1, grace: 20s}}")
	run := u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	run.waitUntilUnderWay()
	u.poll("the task's start", func() bool { return strings.Contains(u.run(0, "logs", "1", "1").stdout.String(), "ready") })
	u.onTerminal("shell", "1", "1").shows("[task 1 on ").types("cat /edition saver; exit 5\r").shows("inside[ ! -e").exits(5)
	u.must(run.Process.Signal(syscall.SIGINT))
	run.exits(1)
	u.run(0, "resume", "1")
	u.wantFile("out/tasks/1/stdout", "ready\nsaved\nend\n")
}

func TestAContainerGetsItsGPUsAndWhyNamesTheSitesWithoutApptainer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	setup := u.wrapApptainer(u.buildImage("image", ""), "apptainer")
	const clusters = "clusters: [{name: c, nodes: 1, cores_per_node: 1, gpus_per_node: 1}]"
	u.write("grid.yaml", fmt.Sprintf("sites: [{name: bare, %[1]s}, {name: loaded, %[1]s, %s}]", clusters, setup))
	u.write("app.yaml", "{container: image, workdir: ~/project, resources: {gpus: 1}, estimate: 1m, script: 'echo $CUDA_VISIBLE_DEVICES; until [ -e go ]; do sleep 0.1; done'}")
	u.write("project/data", "")
	run := u.start("run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	u.waitForRunningTasks()
	u.run(0, "why", "1").says("bare", "it has no Apptainer")
	u.write("project/go", "")
	run.exits(0)
	if calls := u.read("calls"); strings.TrimSpace(u.read("out/tasks/1/stdout")) == "" || !strings.Contains(calls, "--nv") && !strings.Contains(calls, "--rocm") {
		t.Errorf("the task prints %q, after the calls %s", u.read("out/tasks/1/stdout"), calls)
	}
}

func TestAContainerOnSlurm(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := newSite(u, realSlurm(t))
	u.write("grid.yaml", "sites: ["+s.describe(u.wrapApptainer(u.buildImage("image", "inside"), "apptainer"))+"]")
	u.write("app.yaml", "{container: image.sif, sweep: {n: 1..3}, estimate: 1s, script: 'cat /edition; echo \" $SLURM_JOB_NUM_NODES\"'}")
	s.startHere(binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").exits(0)
	u.wantFile("out/tasks/3/stdout", "inside 1\n")
}

func TestAnImageGoesOverSSHForTasksInTheHomeFolderThere(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	far := u.loginTo("")
	far.write("project/data", "far ")
	u.write("project/data", "near ")
	u.write("grid.yaml", "sites: ["+builtinSite("far", 1, "ssh: cluster, apptainer: "+u.buildImage("image", "inside"))+"]")
	u.write("app.yaml", "{container: image.sif, workdir: ~/project, sweep: {n: 1..2}, estimate: 1s, command: cat data /edition}")
	for range 2 {
		u.run(0, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
		u.wantFile("out/tasks/2/stdout", "far inside")
	}
	far.wantOnly("project", "data")
	if sent := slices.DeleteFunc(far.cached(".local/state/gridbroker/spools"), func(path string) bool { return strings.Contains(filepath.Base(path), "-") }); len(sent) != 1 {
		t.Errorf("the site has the files %v", sent)
	}
}
