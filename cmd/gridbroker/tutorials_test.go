//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// follow runs the commands of a page of the manual, in a copy of the examples.
func (u *user) follow(page string) *command {
	u.Helper()
	text, err := os.ReadFile("../../" + page)
	u.must(cmp.Or(err, os.CopyFS(u.path("configs"), os.DirFS("../../configs")), os.MkdirAll(u.path("bin"), 0o755), os.Symlink(binary, u.path("bin/gridbroker"))))
	c := u.startProgram("bash", "-e", "-c", scriptOf(string(text)))
	c.extraPatience = patience
	return c.exits(0)
}

func TestFirstClusterTutorial(t *testing.T) {
	t.Parallel()
	realOAR(t)
	realSlurm(t)
	u := newUser(t)
	// The login sees only the partition main, so that the sweep keeps off the nodes that other tests need.
	far := u.loginTo("export PATH=$HOME/bin:$PATH")
	far.write("bin/scontrol", fmt.Sprintf("#!/bin/sh\ncase $* in *'show partition') set -- \"$@\" main;; esac\nexec %s \"$@\"\n", needs.Program(t, "scontrol")))
	u.must(os.Chmod(far.path("bin/scontrol"), 0o755))
	u.follow("docs/tutorial-first-cluster.md").says("TO BUY IT", "Application 1 is paused", "16 of 16 done", "ends at ", "CHARGE",
		"4 tasks to run, 16 reused", "20 of 20 done (16 reused)", "seed,state,cost\n1,done,0\n", "\n16,done,0\n17,done,0.")
	if grid := u.read("walks/grid.yaml"); strings.Count(grid, "queue: ") != 1 {
		t.Errorf("the sweep could use other partitions than main:\n%s", grid)
	}
}

func TestGenomicsTutorial(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.follow("docs/tutorial-genomics.md").says("2 40\n", "1 90\n", "1 130\n", "1 200\n", "Cleaned 1 application")
	if out := "configs/examples/genomics/out/"; u.read(out+"tasks/align/1/root.aligned") != "" || !strings.Contains(u.read(out+"results.csv"), "result.variants") {
		t.Errorf("the alignments were kept, or the results lack their column:\n%s", u.read(out+"results.csv"))
	}
}

func TestDailyLoopTutorial(t *testing.T) {
	t.Parallel()
	newUser(t).follow("docs/tutorial-daily-loop.md").says("year 3: 0.8884", "Cancelled task 3", "2 tasks to run, 3 reused",
		"rate,result.size\n1.5,0.333\n2.5,0.600\n2.9,0.655\n2.8,0.643\n1.2,0.166\n", "1 task to run, 4 reused", "lasted")
}

func TestGPUSearchTutorial(t *testing.T) {
	t.Parallel()
	newUser(t).follow("docs/tutorial-gpu-search.md").says("8 of 8 done", "rate,steps,result.gpu,result.loss\n0.1,100,")
}

func TestMPIScalingTutorial(t *testing.T) {
	t.Parallel()
	realOAR(t)
	realSlurm(t)
	needs.Program(t, "mpicc")
	u := newUser(t)
	u.loginTo("")
	u.follow("docs/tutorial-mpi-scaling.md").says("stage,site,result.ms,result.ranks", ",1\n", ",4\n", ",8\n")
}

func TestREADME(t *testing.T) {
	t.Parallel()
	newUser(t).follow("README.md").says("Application 1 (primes): done", "100 of 100 done", "6006: 2 3 7 11 13",
		"TO BUY IT", "Application 3 is paused", "Application 3 (areas): done", "width,height,index")
}
