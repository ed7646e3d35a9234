package results

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

type fakeBroker struct {
	columns   []string
	tasks     []api.Task
	stored    map[string]string
	downloads int
}

func (b *fakeBroker) Receipt(_ context.Context, id string) (api.Receipt, error) {
	return api.Receipt{Status: api.Status{ID: id, Origin: "here"}}, nil
}

func (b *fakeBroker) Tasks(_ context.Context, _ string, pick api.TaskQuery) (api.TaskPage, error) {
	end := min(pick.After+pick.Limit, len(b.tasks))
	return api.TaskPage{Columns: b.columns, Tasks: b.tasks[pick.After:end], Next: end % len(b.tasks)}, nil
}

func (b *fakeBroker) Download(_ context.Context, _, checksum string) (io.ReadCloser, error) {
	b.downloads++
	return io.NopCloser(strings.NewReader(b.stored[checksum])), nil
}

func small(path, content string) api.File {
	return api.File{Path: path, Size: units.Bytes(len(content)), Content: []byte(content)}
}

func (b *fakeBroker) large(path, content string) api.File {
	checksum := checksumOf(small(path, content))
	b.stored = map[string]string{checksum: content}
	return api.File{Path: path, Size: units.Bytes(len(content)), Checksum: checksum}
}

func (b *fakeBroker) fetch(t testing.TB, folder string) error {
	_, err := Fetch(t.Context(), b, "1", folder)
	return err
}

func (b *fakeBroker) attempt(state api.TaskState, files ...api.File) {
	b.tasks = []api.Task{{Index: 1, State: state, Files: files}}
}

func read(t *testing.T, folder, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)
	return string(content)
}

func wantTaskFiles(t *testing.T, folder string, want map[string]string) {
	t.Helper()
	got, tasks := map[string]string{}, filepath.Join(folder, tasksFolder)
	must(t, fs.WalkDir(os.DirFS(tasks), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got[name] = read(t, tasks, name)
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestTables(t *testing.T) {
	folder := t.TempDir()
	b := &fakeBroker{columns: []string{"x", "=y"}, tasks: []api.Task{
		{Index: 1, Values: []string{"-1,5", "=A1"}, State: api.TaskDone, ExitCode: new(0), Site: "lyon", Cluster: "c",
			Runtime: units.Seconds(1500 * time.Millisecond), Cost: 420, Attempts: 1, InputsVersion: 2, Usage: api.Usage{PeakMemory: units.GiB, CPUTime: units.Seconds(time.Second / 4)}},
		{Index: 2, Values: []string{"0.10", "é\n\"q\""}, State: api.TaskWaiting},
	}}
	must(t, b.fetch(t, folder))
	for name, want := range map[string]string{
		csvFile: `x,'=y,index,state,exit_code,site,cluster,runtime_s,cost,attempts,inputs_version,peak_memory_bytes,cpu_time_s
"-1,5",'=A1,1,done,0,lyon,c,1.5,0.00042,1,2,1073741824,0.25
0.10,"é
""q""",2,waiting,,,,0,0,0,,,
`,
		jsonlFile: `{"x":"-1,5","=y":"=A1","index":1,"state":"done","exit_code":0,"site":"lyon","cluster":"c","runtime_s":1.5,"cost":0.00042,"attempts":1,"inputs_version":2,"peak_memory_bytes":1073741824,"cpu_time_s":0.25}
{"x":"0.10","=y":"é\n\"q\"","index":2,"state":"waiting","exit_code":null,"site":"","cluster":"","runtime_s":0,"cost":0,"attempts":0,"inputs_version":null,"peak_memory_bytes":null,"cpu_time_s":null}
`} {
		if got := read(t, folder, name); got != want {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	if !strings.Contains(read(t, folder, receiptFile), `"origin": "here"`) || !absent(filepath.Join(folder, tasksFolder)) {
		t.Error("want a receipt, and no folder for tasks without files")
	}
}

func manyTasks(count int, files ...api.File) *fakeBroker {
	b := &fakeBroker{columns: []string{"n"}}
	for i := range count {
		b.tasks = append(b.tasks, api.Task{Index: i + 1, Values: []string{fmt.Sprint(i)}, State: api.TaskDone, Files: files})
	}
	return b
}

func TestEveryPageIsFetched(t *testing.T) {
	folder := t.TempDir()
	must(t, manyTasks(2*tasksPerPage+1).fetch(t, folder))
	if lines := strings.Count(read(t, folder, csvFile), "\n"); lines != 2*tasksPerPage+2 {
		t.Fatalf("got %d lines", lines)
	}
}

func TestFetchingAgainDownloadsOnlyWhatDiffers(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	program := b.large("bin/model", "weights")
	program.Executable = true
	b.attempt(api.TaskDone, program, small("empty", ""))
	must(t, b.fetch(t, folder))
	must(t, b.fetch(t, folder))
	if b.downloads != 1 {
		t.Fatalf("%d downloads", b.downloads)
	}
	model := filepath.Join(folder, "tasks/1/bin/model")
	must(t, os.WriteFile(model, []byte("WEIGHTS"), 0))
	must(t, b.fetch(t, folder))
	wantTaskFiles(t, folder, map[string]string{"1/bin/model": "weights", "1/empty": ""})
	if info, err := os.Stat(model); err != nil || info.Mode()&0o100 == 0 {
		t.Fatalf("not executable: %v, %v", info, err)
	}
}

func TestEarlierAttemptGoesAndTheUsersFilesStay(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	b.attempt(api.TaskFailed, small("stdout", "one"), small("stderr", "oops"), small("out/part", "x"))
	must(t, b.fetch(t, folder))
	must(t, os.WriteFile(filepath.Join(folder, "tasks/1/notes"), []byte("mine"), 0o644))
	b.attempt(api.TaskFailed, small("stderr", "again"), small("out", "y"))
	must(t, b.fetch(t, folder))
	wantTaskFiles(t, folder, map[string]string{"1/stderr": "again", "1/out": "y", "1/notes": "mine"})
	b.attempt(api.TaskDone, small("stdout", "two"))
	must(t, b.fetch(t, folder))
	wantTaskFiles(t, folder, map[string]string{"1/stdout": "two", "1/notes": "mine"})
}

func TestDamagedDownloadReplacesNothing(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	b.attempt(api.TaskFailed, small("out", "old"))
	must(t, b.fetch(t, folder))
	file := b.large("out", "new")
	b.stored[file.Checksum] = "bad"
	b.attempt(api.TaskDone, file)
	if err := b.fetch(t, folder); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatalf("got %v", err)
	}
	wantTaskFiles(t, folder, map[string]string{"1/out": "old"})
	if drafts, _ := filepath.Glob(filepath.Join(folder, privateFolder, "draft-*")); len(drafts) > 0 {
		t.Errorf("left %v", drafts)
	}
}

func TestNoFileLeavesItsTasksFolder(t *testing.T) {
	folder, outside, b := t.TempDir(), t.TempDir(), &fakeBroker{}
	b.attempt(api.TaskDone, small("stdout", "x"))
	must(t, b.fetch(t, folder))
	must(t, os.Symlink(outside, filepath.Join(folder, "tasks/1/link")))
	for _, path := range []string{"../2/stdout", "../../results.csv", filepath.Join(outside, "x"), "link/x", "", "."} {
		b.attempt(api.TaskDone, small(path, "x"))
		if b.fetch(t, folder) == nil {
			t.Errorf("%q was written", path)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Fatalf("wrote %v", entries)
	}
}

func BenchmarkFetch(b *testing.B) {
	for name, broker := range map[string]*fakeBroker{
		"100000 tasks without files": manyTasks(100_000),
		"10000 tasks with stdout":    manyTasks(10_000, small("stdout", "42\n")),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, broker.fetch(b, b.TempDir()))
			}
		})
	}
}
