package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestOutdatedFilesGoAndTheUsersStay(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	same := b.large("same", "big")
	old := []api.File{small("sum", "4"), small("parts/2", "x"), small("edited", "a"), small("shape", "file"), same,
		{Path: "link", Link: "sum"}, {Path: "empty", Folder: true}}
	b.attempt(api.TaskDone, old...)
	must(t, b.fetch(t, folder))
	must(t, os.WriteFile(filepath.Join(folder, "tasks/1/edited"), []byte("b"), 0o644))
	b.attempt(api.TaskDone, small("sum", "6"), small("shape/in", "folder"), same)
	b.tasks[0].Outdated = old
	for range 2 {
		must(t, b.fetch(t, folder))
		wantTaskFiles(t, folder, map[string]string{"1/sum": "6", "1/edited": "b", "1/shape/in": "folder", "1/same": "big"})
	}
	if !absent(filepath.Join(folder, "tasks/1/empty")) {
		t.Error("the empty folder is still there")
	}
	if b.downloads != 1 {
		t.Errorf("%d downloads", b.downloads)
	}
}

func TestNewerColumnsGiveWayToParameters(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{columns: []string{"Inputs_Version", "cpu_time_s"}}
	b.tasks = []api.Task{{Index: 1, Values: []string{"mine", "9"}, InputsVersion: 3}}
	must(t, b.fetch(t, folder))
	if row := read(t, folder, jsonlFile); !strings.HasPrefix(row, `{"Inputs_Version":"mine","cpu_time_s":"9",`) || !strings.HasSuffix(row, `"gridbroker.inputs_version":3,"peak_memory_bytes":null,"gridbroker.cpu_time_s":null}`+"\n") {
		t.Errorf("the row is %s", row)
	}
}
