//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// describeTree gives a line for each entry below a folder.
func (u *user) describeTree(folder string) map[string]string {
	u.Helper()
	tree := map[string]string{}
	u.must(fs.WalkDir(os.DirFS(u.path(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		u.must(err)
		info, err := entry.Info()
		u.must(err)
		switch {
		case entry.IsDir():
			tree[name] = "folder"
		case entry.Type() == fs.ModeSymlink:
			tree[name], err = os.Readlink(u.path(path.Join(folder, name)))
		default:
			tree[name] = fmt.Sprintf("%x, executable: %t", sha256.Sum256([]byte(u.read(path.Join(folder, name)))), info.Mode()&0o100 != 0)
		}
		return err
	}))
	return tree
}

// growTree fills a folder at random. Its sizes lie around those at which files travel or are placed in another way.
func (u *user) growTree(folder string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	names := []string{"plain", "with space", "-dash", ".hidden", "new\nline", `back\slash`, "[1]*?{a,b}", "é😀", "100%", `"'$x`, strings.Repeat("long", 60)}
	sizes := []int{0, 1, 8<<10 - 1, 8 << 10, 8<<10 + 1, 256 << 10, 256<<10 + 1}
	folders, all := []string{"."}, []string{"."}
	u.must(os.MkdirAll(u.path(folder), 0o755))
	for i := range 25 {
		parent := folders[random.IntN(len(folders))]
		name := path.Join(parent, fmt.Sprint(names[random.IntN(len(names))], i))
		local := u.path(path.Join(folder, name))
		switch kind := random.IntN(10); {
		case kind < 3 && len(name) < 1000:
			u.must(os.Mkdir(local, 0o755))
			folders = append(folders, name)
		case kind < 5:
			target, err := filepath.Rel(parent, all[random.IntN(len(all))])
			u.must(err)
			u.must(os.Symlink(target, local))
		case kind < 6:
			u.must(os.Symlink("nothing", local))
		default:
			content := make([]byte, sizes[random.IntN(len(sizes))])
			for at := range content {
				content[at] = byte(random.Uint32())
			}
			u.must(os.WriteFile(local, content, []fs.FileMode{0o644, 0o755}[random.IntN(2)]))
		}
		all = append(all, name)
	}
	// Past a total, small files too travel by checksum.
	for i := range 130 * int(seed%4/3) {
		u.write(fmt.Sprint(folder, "/small", i), fmt.Sprintf("%8192d", i))
	}
}

func TestRandomTreesArriveAsTheyWereLeft(t *testing.T) {
	const seeds = 8
	u := newUser(t)
	for _, input := range []string{"kept", "replaced", "rewritten", "moved"} {
		u.write(input, input)
	}
	u.write("large", strings.Repeat("x", 300<<10))
	for seed := range uint64(seeds) {
		u.growTree(fmt.Sprint("made/", seed+1), seed)
	}
	u.must(os.MkdirAll(u.path("seen/each"), 0o755))
	u.runApp(fmt.Sprintf(`
estimate: 1s
env: {TEST: %q}
stages:
  - name: make
    sweep: {seed: 1..%d}
    inputs: [kept, replaced, rewritten, moved, large]
    script: |
      cp -a "$TEST/made/$PARAM_seed/." .
      case $((PARAM_seed %% 3)) in
        0) mv -f moved replaced; changed=replaced;;
        1) chmod u+w rewritten; touch -r rewritten stamp; printf REWRITTEN > rewritten; touch -r stamp rewritten; rm stamp; changed=rewritten;;
        2) rm -f large; seq 60000 > large; changed=large;;
      esac
      cp $changed "$TEST/made/$PARAM_seed"
  - {name: all, after: [make], script: 'cp -a inputs/make "$TEST/seen/all"'}
  - {name: each, each: make, script: 'cp -a inputs/make/* "$TEST/seen/each"'}
`, u.home, seeds)).exits(0)
	u.run(0, "fetch", "1", "--out", "out")
	want := u.describeTree("made")
	for _, folder := range []string{"out/tasks/make", "seen/all", "seen/each"} {
		got := u.describeTree(folder)
		for _, name := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
			if got[name] != want[name] {
				t.Errorf("in %s, %q is %q, want %q", folder, name, got[name], want[name])
			}
		}
	}
	if got := u.describeTree("out/tasks"); got["all"] != "" || got["each"] != "" {
		t.Error("the inputs of a later stage came back as its outputs")
	}
}

func TestALongStdoutReachesTheNextStageWhole(t *testing.T) {
	u := newUser(t)
	u.runApp(`
estimate: 1s
stages:
  - {name: print, command: seq 3000000}
  - {name: count, after: [print], script: wc -l < inputs/print/1/stdout}
`).exits(0)
	counted, logged := u.read("out/tasks/count/1/stdout"), u.run(0, "logs", "1", "print/1").stdout.String()
	if counted != "3000000\n" || logged != u.read("out/tasks/print/1/stdout") || !strings.HasSuffix(logged, "\n3000000\n") {
		t.Errorf("the next stage counted %q lines, and logs printed %d bytes", counted, len(logged))
	}
}

func TestACommandTakesInputsAndOutputsAsFlags(t *testing.T) {
	u := newUser(t)
	u.write("a.txt", "a")
	u.write("b.csv", "b")
	for i, test := range []struct{ flags, want []string }{
		{nil, []string{"both", "other"}},
		{[]string{"--outputs", "{both,neither}"}, []string{"both"}},
		{[]string{"--outputs", ""}, nil},
	} {
		out := fmt.Sprint("out", i)
		u.run(0, slices.Concat([]string{"run", "--local", "--out", out, "--inputs", "*.txt", "--inputs", "b.csv"}, test.flags,
			[]string{"--", "sh", "-c", "cat a.txt b.csv | tee both other"})...)
		got := u.describeTree(out + "/tasks/1")
		if names := slices.Sorted(maps.Keys(got)); !slices.Equal(names, slices.Concat([]string{"."}, test.want, []string{"stdout"})) || u.read(out+"/tasks/1/stdout") != "ab" {
			t.Errorf("%q brings back %q", test.flags, names)
		}
	}
}

// BenchmarkLargeStdout passes 1 GiB from a task to the next stage, to --out and to logs.
// A peak is that of the largest process among a command and the workers that it has waited for.
func BenchmarkLargeStdout(b *testing.B) {
	const size = 1 << 30
	peakMiB := func(c *command) float64 { return float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024 }
	for b.Loop() {
		u := newUser(b)
		u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
		run := u.runApp(fmt.Sprintf(`
stages:
  - {name: print, script: 'head -c %d /dev/zero; grep VmHWM /proc/$PPID/status >&2'}
  - {name: count, after: [print], script: wc -c < inputs/print/1/stdout}
`, size)).exits(0)
		logs := u.startProgram("sh", "-c", `"$0" logs 1 print/1 | wc -c`, binary).exits(0)
		info, err := os.Stat(u.path("out/tasks/print/1/stdout"))
		u.must(err)
		if want := fmt.Sprintln(size); info.Size() != size || u.read("out/tasks/count/1/stdout") != want || logs.stdout.String() != want {
			b.Fatal("the stdout did not arrive whole")
		}
		var workerKiB float64
		_, err = fmt.Sscanf(u.read("out/tasks/print/1/stderr"), "VmHWM: %f", &workerKiB)
		u.must(err)
		b.ReportMetric(peakMiB(run), "run-MiB")
		b.ReportMetric(workerKiB/1024, "worker-MiB")
		b.ReportMetric(peakMiB(logs), "logs-MiB")
	}
}
