package results

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAnEntryMayChangeItsKindBetweenAttempts(t *testing.T) {
	folder, broker := t.TempDir(), &fakeBroker{}
	kinds := []api.File{small("x", "file"), {Path: "x", Folder: true}, {Path: "x", Link: "y"}, small("x/inner", "")}
	for _, before := range kinds {
		for _, after := range kinds {
			for _, file := range []api.File{before, after} {
				broker.attempt(api.TaskFailed, file, api.File{Path: "y", Folder: true})
				must(t, broker.fetch(t, folder))
			}
			info, err := os.Lstat(filepath.Join(folder, "tasks/1", after.Path))
			must(t, err)
			if info.IsDir() != after.Folder || info.Mode().IsRegular() != after.IsRegular() {
				t.Errorf("%+v after %+v is %s", after, before, info.Mode())
			}
			must(t, os.Remove(filepath.Join(folder, "tasks/1/y"))) // Nothing went through the link.
		}
	}
}

func TestAFetchWritesThroughNoLink(t *testing.T) {
	folder, broker := t.TempDir(), &fakeBroker{}
	broker.attempt(api.TaskDone, api.File{Path: "out", Link: "../2"})
	if broker.fetch(t, folder) == nil {
		t.Error("it took a link to another task")
	}
	must(t, os.MkdirAll(filepath.Join(folder, "tasks/1"), 0o755))
	must(t, os.Symlink("..", filepath.Join(folder, "tasks/1/up")))
	broker.attempt(api.TaskDone, small("up/file", ""))
	if broker.fetch(t, folder) == nil || !absent(filepath.Join(folder, "tasks/file")) {
		t.Error("it wrote through a link")
	}
}
