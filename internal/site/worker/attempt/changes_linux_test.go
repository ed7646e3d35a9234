package attempt

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheSearchAfterATaskListsOnlyTheFoldersThatItTouched(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var many inputs
	for i := range 300 {
		must(many.add(input{path: fmt.Sprint("inputs/a/", i), mode: fs.ModeDir | folderMode}))
	}
	runner := &Runner{inputs: many, workspaces: newWorkspaces(t.TempDir(), 1)}
	var listed []int
	for task := range 4 {
		a := &Attempt{runner: runner, folder: filepath.Join(runner.workspaces[0].parent, fmt.Sprint(task))}
		must(a.placeInputs(t.Context()))
		made := fmt.Sprintf("inputs/a/%d/index", task)
		must(os.WriteFile(filepath.Join(a.folder, made), nil, 0o644))
		root, err := os.OpenRoot(a.folder)
		must(err)
		s := a.newSearchForChanges(t.Context(), root)
		s.findEverything()
		if _, found := s.found[made]; !found || len(s.found) != 1 {
			t.Errorf("task %d made %s, but the search found %v", task, made, s.found)
		}
		listed = append(listed, s.folder.listed)
		must(root.Close())
		a.workspace().close()
	}
	// The task's own folder, the one that it wrote to, and the one that was tidied after the task before.
	if want := []int{303, 2, 3, 3}; !slices.Equal(listed, want) {
		t.Errorf("the searches listed %v folders, want %v", listed, want)
	}
}
