//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// snakefile is a workflow with a job for each number, and one that gathers them. Its files are in the folder given.
func snakefile(count int, folder string) string {
	return fmt.Sprintf(`
rule gather:
    input: expand("%[2]s/{n}.txt", n=range(%[1]d))
    output: "%[2]s/all"
    shell: "cat {input} > {output}"
rule square:
    output: "%[2]s/{n}.txt"
    shell: "echo $(({wildcards.n} * {wildcards.n})) > {output}"
`, count, folder)
}

func (u *user) snakemake(args ...string) *command {
	c := u.prepare(needs.Program(u, "snakemake"), args...)
	c.Env = append(c.Env, "GRIDBROKER_APPLICATION=1", "SLURM_CONF="+os.Getenv("SLURM_CONF"), "PATH="+filepath.Dir(binary)+":"+u.path("bin")+":"+os.Getenv("PATH"))
	if _, isTest := u.TB.(*testing.T); isTest {
		// Snakemake then looks for ended jobs every second, and not every ten.
		c.Env = append(c.Env, "CI=true")
	}
	u.must(c.Start())
	return c
}

// throughProfile starts Snakemake with the profile that is shipped.
func (u *user) throughProfile(args ...string) *command {
	profile, err := filepath.Abs("../../configs/snakemake")
	u.must(err)
	return u.snakemake(append([]string{"--profile", profile}, args...)...)
}

func (u *user) sameFiles(folder, other string) {
	u.Helper()
	content := func(folder string) (files []string) {
		entries, err := os.ReadDir(u.path(folder))
		u.must(err)
		for _, entry := range entries {
			files = append(files, entry.Name()+": "+u.read(filepath.Join(folder, entry.Name())))
		}
		return files
	}
	if got, want := content(folder), content(other); !slices.Equal(got, want) || len(want) == 0 {
		u.Errorf("%s has %q, and %s has %q", folder, got, other, want)
	}
}

func TestSnakemakeOnSlurmGivesTheSameFilesAsLocally(t *testing.T) {
	t.Parallel()
	const jobs = 6
	p := places["slurm"](t)
	p.write("Snakefile", snakefile(jobs, "local"))
	p.snakemake("--cores", "2").exits(0)
	p.write("Snakefile", snakefile(jobs, "slurm"))
	p.open("--budget", "10")
	p.throughProfile().exits(0)
	p.sameFiles("slurm", "local")
	if status := decode[api.Status](p.run(0, "close", "1", "--json")); status.Tasks.Done != jobs+1 {
		t.Errorf("it ends as %+v", status)
	}
}

func TestSnakemakePassesOnResourcesStopsWithTheBudgetAndGoesOnAfterAmend(t *testing.T) {
	t.Parallel()
	p := place{newUser(t), []string{"--grid", "grid.yaml"}}
	p.write("grid.yaml", "sites: [{name: s, clusters: [{name: c, cores_per_node: 2, memory: 4G, gpus_per_node: 1}]}]")
	p.write("Snakefile", `
rule long:
    input: "first"
    output: "second"
    resources: runtime=600
    shell: "cp {input} {output}"
rule short:
    output: "first"
    threads: 2
    resources: mem_mb=3000, gpus=1
    shell: "echo $GRIDBROKER_CORES $CUDA_VISIBLE_DEVICES | tee -a runs > {output}"
`)
	p.open("--budget", "1")
	p.throughProfile().exits(1).says("out of budget", "gridbroker amend 1")
	if p.read("first") != "2 0\n" || p.status().Tasks.Unfinished() > 0 {
		t.Fatalf("the first job saw %q, and the status is %+v", p.read("first"), p.status())
	}
	p.run(0, "amend", "1", "--budget", "20")
	p.throughProfile().exits(0)
	if p.read("second") != "2 0\n" || p.read("runs") != "2 0\n" {
		t.Errorf("the second job made %q, after the runs %q", p.read("second"), p.read("runs"))
	}
	p.write("Snakefile", "rule big:\n    output: 'big'\n    resources: mem_mb=9000\n    shell: 'touch big'\n")
	p.throughProfile().exits(1).says("of memory, and a node has 4")
	p.run(1, "close", "1")
}

func TestKillingSnakemakeCancelsItsJobs(t *testing.T) {
	t.Parallel()
	p := places["builtin"](t)
	length := p.uniqueLength()
	p.write("Snakefile", strings.Replace(snakefile(3, "made"), "echo", "sleep "+length+"; echo", 1))
	p.open()
	snakemake := p.throughProfile()
	p.poll("a job", func() bool { return len(sleepers(length)) > 0 && p.status().Tasks.Total == 3 })
	snakemake.crash()
	p.poll("the jobs' end", func() bool { return len(sleepers(length)) == 0 && p.status().Tasks.Failed == 3 })
	p.run(1, "close", "1")
}
