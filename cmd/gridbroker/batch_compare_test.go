//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// batchSites has a grid for each kind of site, with nodes like those of the real Slurm.
var batchSites = map[string]string{
	"builtin": "sites: [{name: builtin, clusters: [{name: c, nodes: 3, cores_per_node: 4, memory: 4G}]}]",
	"slurm":   "sites: [{name: slurm, manager: slurm, spool: spool, poll: 1s, clusters: [{name: c, queue: main}]}]",
	"oar":     "sites: [{name: oar, manager: oar, spool: spool, poll: 1s, clusters: [{name: c, cores_per_node: 4}]}]",
}

var scriptArguments = []string{"first", "second word"}

// project makes a folder with a script of testdata/batch and the files that it reads.
func (u *user) project(folder, script string) string {
	u.Helper()
	path := u.path(filepath.Join(folder, script))
	text, err := os.ReadFile("testdata/batch/scripts/" + script)
	u.must(cmp.Or(err, os.CopyFS(path, os.DirFS("testdata/batch/project"))))
	u.must(cmp.Or(os.WriteFile(filepath.Join(path, script), text, 0o755), os.Symlink(u.path("ranks"), filepath.Join(path, "ranks"))))
	return path
}

func (u *user) startIn(folder, program string, args ...string) *command {
	u.Helper()
	c := u.prepare(program, args...)
	c.Dir, c.Env = folder, append(c.Env, "DOSE=0.5", "SLURM_CONF="+os.Getenv("SLURM_CONF"))
	u.must(c.Start())
	return c
}

// submitToManager returns a command that ends with the script's jobs.
func (u *user) submitToManager(folder, script string) *command {
	if filepath.Ext(script) == ".slurm" {
		const submit = `id=$(sbatch --parsable "$@") && while [ -n "$(squeue -h -j "$id")" ]; do sleep 1; done`
		return u.startIn(folder, "bash", append([]string{"-c", submit, "bash", script}, scriptArguments...)...)
	}
	const submit = `ids=$(oarsub -S "$1" | sed -n 's/^OAR_JOB_ID=//p') && [ -n "$ids" ] &&
		for id in $ids; do until oarstat -s -j "$id" | grep -qE 'Terminated|Error'; do sleep 1; done; done`
	return u.startIn(folder, "bash", "-c", submit, "bash", shellescape.QuoteCommand(append([]string{"./" + script}, scriptArguments...)))
}

func (u *user) filesOf(folder string) map[string]string {
	files := map[string]string{}
	u.must(fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(folder, name))
			files[name] = string(text)
		}
		return err
	}))
	return files
}

var ourJobID = regexp.MustCompile(`\d{9,}`)

// differences pairs each of our files with one of theirs that has the same text, and the same name but for job ids.
func differences(ours, theirs map[string]string) (found []string) {
	theirs = maps.Clone(theirs)
	for name, text := range ours {
		like := regexp.MustCompile("^" + ourJobID.ReplaceAllLiteralString(regexp.QuoteMeta(name), `\d+`) + "$")
		names := slices.Sorted(maps.Keys(theirs))
		if at := slices.IndexFunc(names, func(other string) bool { return like.MatchString(other) && theirs[other] == text }); at >= 0 {
			delete(theirs, names[at])
		} else {
			found = append(found, fmt.Sprintf("only ours has %s with %q", name, text))
		}
	}
	for name, text := range theirs {
		found = append(found, fmt.Sprintf("only the manager's has %s with %q", name, text))
	}
	return found
}

// Each script runs under its own manager, and through gridbroker on a built-in site and on that manager. A few run on the other manager too.
func TestBatchScriptsGiveTheSameFilesAsUnderTheirManagers(t *testing.T) {
	t.Parallel()
	realSlurm(t)
	realOAR(t)
	needs.Program(t, "python3")
	u := newUser(t)
	source, err := filepath.Abs("testdata/batch/project/ranks.c")
	u.must(err)
	u.startProgram(needs.Program(t, "mpicc"), "-o", "ranks", source).exits(0)
	for site, grid := range batchSites {
		u.write(site+"/grid.yaml", grid)
	}
	scripts, err := os.ReadDir("testdata/batch/scripts")
	u.must(err)
	crossing := map[string]string{"scratch.slurm": "oar", "mpirun.slurm": "oar", "parameters.oar": "slurm"}

	theirs, ours := map[string]*command{}, map[string][]*command{}
	for _, entry := range scripts {
		script := entry.Name()
		theirs[script] = u.submitToManager(u.project("real", script), script)
		for _, site := range []string{"builtin", filepath.Ext(script)[1:], crossing[script]} {
			if site != "" {
				args := []string{"run", script, "--grid", u.path(site + "/grid.yaml"), "--estimate", "2s", "--out", u.path(site + "/results-" + script)}
				ours[script] = append(ours[script], u.startIn(u.project(site, script), binary, append(args, scriptArguments...)...))
			}
		}
	}
	for script, real := range theirs {
		want := u.filesOf(real.exits(0).Dir)
		for _, run := range ours[script] {
			failed, found := run.end() != 0, differences(u.filesOf(run.Dir), want)
			if failed != (script == "failing.slurm") || len(found) > 0 {
				t.Errorf("in %s:\n%s\n%s", run.Dir, strings.Join(found, "\n"), run.output())
			}
		}
	}
}
