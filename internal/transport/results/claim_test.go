package results

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantUnusable(t *testing.T, err error, saying string) {
	t.Helper()
	if _, ok := errors.AsType[*UnusableError](err); !ok || !strings.Contains(err.Error(), saying) {
		t.Errorf("got %v, want a refusal that says %q", err, saying)
	}
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	parent := t.TempDir()
	must(t, Check(filepath.Join(parent, "a", "b"), api.Status{}))
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Fatalf("left %v", entries)
	}
}

func TestFolderOfAnotherApplicationIsRefused(t *testing.T) {
	folder, owner := t.TempDir(), api.Status{ID: "1", Origin: "here"}
	must(t, Claim(folder, owner))
	must(t, Check(folder, owner))
	for _, other := range []api.Status{{}, {ID: "2", Origin: "here"}, {ID: "1", Origin: "there"}} {
		wantUnusable(t, Check(folder, other), "another application")
		wantUnusable(t, Claim(folder, other), "another application")
	}
}

func TestFilesOfTheUserAreNotOverwritten(t *testing.T) {
	for _, name := range []string{csvFile, jsonlFile, receiptFile, tasksFolder} {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o644))
		wantUnusable(t, Check(folder, api.Status{}), name)
	}
}

func TestFolderThatCannotBeMadeIsRefused(t *testing.T) {
	parent := t.TempDir()
	must(t, os.WriteFile(filepath.Join(parent, "file"), nil, 0o644))
	must(t, os.Symlink("nowhere", filepath.Join(parent, "dangling")))
	for _, name := range []string{"file", "file/below", "dangling"} {
		wantUnusable(t, Check(filepath.Join(parent, name), api.Status{}), "--out")
	}
}

func TestMarkerLeftEmptyByACrashIsWrittenAgain(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, privateFolder), 0o755))
	must(t, os.WriteFile(filepath.Join(folder, markerFile), nil, 0o644))
	must(t, Claim(folder, api.Status{ID: "1"}))
	wantUnusable(t, Check(folder, api.Status{ID: "2"}), "another application")
}

func TestDefaultFolderIsFreeOrOurs(t *testing.T) {
	parent, ours := t.TempDir(), api.Status{ID: "7", Origin: "here"}
	must(t, Claim(filepath.Join(parent, "results-7"), api.Status{ID: "7", Origin: "there"}))
	for range 2 {
		folder := DefaultFolder(parent, ours)
		if filepath.Base(folder) != "results-7-2" {
			t.Fatalf("got %s", folder)
		}
		must(t, Claim(folder, ours))
	}
}
