//go:build linux

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// pythonWith gives a Python that has some modules, and the folder of the packages that its user has installed.
func pythonWith(t testing.TB, modules string) (python, userBase string) {
	probe := "import site, sys, " + modules + "; assert sys.version_info >= (3, 10); print(sys.executable); print(site.getuserbase())"
	for _, candidate := range []string{cmp.Or(os.Getenv("GRIDBROKER_TEST_PYTHON"), "python3"), "/usr/bin/python3"} {
		if printed, err := exec.Command(candidate, "-c", probe).Output(); err == nil {
			python, userBase, _ = strings.Cut(strings.TrimSpace(string(printed)), "\n")
			return python, userBase
		}
	}
	needs.Missing(t, "there is no Python 3.10 with "+modules+"; .ci/services/python installs one")
	return "", ""
}

// python runs Python in a copy of the package's folder. Reading the files also tells go test when they have changed.
func (u *user) python(modules string, args ...string) *command {
	python, userBase := pythonWith(u, modules)
	u.must(os.CopyFS(u.path("package"), os.DirFS("../../clients/python")))
	c := u.prepare(python, args...)
	c.Dir = u.path("package")
	c.Env = append(c.Env, "SLURM_CONF="+os.Getenv("SLURM_CONF"), "PYTHONUSERBASE="+userBase, "PYTHONPATH="+u.path("package/src"), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	u.must(c.Start())
	// It runs many commands, so it has more than the patience for one.
	defer time.AfterFunc(3*patience, func() { c.Process.Signal(syscall.SIGABRT) }).Stop()
	if err := c.Wait(); err != nil {
		u.Fatalf("%v: %v\n%s", args, err, c.output())
	}
	return c
}

func TestPythonPackage(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("../../clients/python/tests/test_*.py")
	if len(files) == 0 {
		t.Fatal("the package's tests are not found")
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			modules := "pytest, cloudpickle"
			if name == "test_libraries.py" {
				modules += ", optuna, pandas"
			}
			u := newUser(t)
			u.python(modules, "-m", "pytest", "--exitfirst", "--tb=short", "--basetemp", u.path("tmp"), "tests/"+name)
		})
	}
}

func TestPythonCallsOnRealSlurm(t *testing.T) {
	t.Parallel()
	slurm := realSlurm(t)
	u := newUser(t)
	u.write("grid.yaml", "sites: ["+slurm.describe("")+"]")
	const program = `
import gridbroker, os
with gridbroker.Executor(budget=10, settings=gridbroker.Settings(grid="../grid.yaml")) as executor:
    numbers, jobs = zip(*executor.map(lambda n: (n, os.environ["SLURM_JOB_ID"]), range(300)))
assert numbers == tuple(range(300)) and len(set(jobs)) < 20, jobs
assert executor.status.state == "done", executor.status
`
	u.python("cloudpickle", "-c", program)
}

// BenchmarkPythonCalls times 1,000 trivial calls, from the making of the executor to its bill, and then 100 that
// each wait for the one before.
func BenchmarkPythonCalls(b *testing.B) {
	const program = `
import concurrent.futures, time, gridbroker
for kind in gridbroker.Executor, concurrent.futures.ProcessPoolExecutor:
    began = time.monotonic()
    with kind() as executor:
        assert list(executor.map(abs, range(1000))) == list(range(1000))
    print(time.monotonic() - began)
with gridbroker.Executor() as executor:
    began = time.monotonic()
    for n in range(100):
        executor.submit(abs, n).result()
    print(time.monotonic() - began)
`
	var seconds [3]float64
	for b.Loop() {
		u := newUser(b)
		for i, text := range strings.Fields(u.python("cloudpickle", "-c", program).stdout.String()) {
			took, err := strconv.ParseFloat(text, 64)
			u.must(err)
			seconds[i] += took
		}
	}
	// The seconds of a thousand calls are the milliseconds of one.
	b.ReportMetric(seconds[0]/float64(b.N), "ms/call")
	b.ReportMetric(10*seconds[2]/float64(b.N), "ms/lone-call")
	b.ReportMetric(seconds[0]/seconds[1], "x-process-pool")
}
