//go:build linux

package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// researcher runs one application into the folder "out" again and again. Its tasks add a line to the file "ran".
type researcher struct{ *user }

func newResearcher(t *testing.T) researcher {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 4}]}]")
	return researcher{u}
}

func (r researcher) rows(values ...string) {
	r.write("rows.csv", "n\n"+strings.Join(values, "\n")+"\n")
}

func (r researcher) startRun(flags ...string) *command {
	return r.start(append([]string{"run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json"}, flags...)...)
}

// ran names each task once, however many attempts a busy machine made it need.
func (r researcher) ran() []string { return slices.Compact(r.ranWithRepeats()) }

// ranWithRepeats gives the lines that tasks have added since it was last called, sorted.
func (r researcher) ranWithRepeats() []string {
	lines := strings.Fields(r.read("ran"))
	r.write("ran", "")
	slices.Sort(lines)
	return lines
}

// runs checks that a run succeeds, and that only some tasks ran.
func (r researcher) runs(want string, flags ...string) *command {
	r.Helper()
	c := r.startRun(flags...).exits(0)
	ran, status := r.ran(), decode[api.Status](c)
	if strings.Join(ran, " ") != want || status.Tasks.Reused != status.Tasks.Total-len(ran) || len(ran) == 0 && status.Spent != 0 {
		r.Fatalf("%q ran, want %q; the status is %+v\n%s", ran, want, status, c.output())
	}
	r.costsAddUp(status)
	return c
}

// costsAddUp checks that the rows share out what was spent, and no more.
func (r researcher) costsAddUp(status api.Status) {
	r.Helper()
	left := status.Spent
	for line := range strings.Lines(r.read("out/results.jsonl")) {
		var task row
		r.must(json.Unmarshal([]byte(line), &task))
		left -= task.Cost
	}
	if left != 0 || status.Held != 0 {
		r.Errorf("%s credits are in no row; the status is %+v", left, status)
	}
}

// tree gives the content of every file below a folder, and the target of every link.
func (u *user) tree(folder string) map[string]string {
	found := map[string]string{}
	_ = fs.WalkDir(os.DirFS(u.path(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			found[name], _ = os.Readlink(u.path(filepath.Join(folder, name)))
		} else if err == nil && !entry.IsDir() {
			found[name] = u.read(filepath.Join(folder, name))
		}
		return nil
	})
	return found
}

// outcome gives all of a results folder that does not depend on when and where its tasks ran.
func (u *user) outcome(folder string) map[string]string {
	found := u.tree(folder + "/tasks")
	for line := range strings.Lines(u.read(folder + "/results.jsonl")) {
		var fields map[string]json.RawMessage
		u.must(json.Unmarshal([]byte(line), &fields))
		maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool {
			return !strings.HasPrefix(key, "result.") && !slices.Contains([]string{"stage", "n", "index", "state", "exit_code"}, key)
		})
		text, _ := json.Marshal(fields)
		found["rows"] += string(text)
	}
	return found
}

// isAsFresh compares the folder with that of a run from nothing.
func (r researcher) isAsFresh() {
	r.Helper()
	r.must(os.RemoveAll(r.path("fresh")))
	r.startRun("--out", "fresh").exits(0)
	r.ran()
	r.sameOutcome("out", "fresh")
}

func (u *user) sameOutcome(folder, other string) {
	u.Helper()
	if got, want := u.outcome(folder), u.outcome(other); !maps.Equal(got, want) {
		u.Fatalf("%s holds\n%.300q\nbut %s holds\n%.300q", folder, got, other, want)
	}
}

func (r researcher) keepsAside(content string) {
	r.Helper()
	if aside := r.tree("out/aside"); !slices.Contains(slices.Collect(maps.Values(aside)), content) {
		r.Errorf("%q is not among %.100q", content, aside)
	}
}
