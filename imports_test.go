package gridbroker_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gridbroker/gridbroker/"

// imports maps each package of the project to all that it imports, tests aside.
type imports map[string][]string

func readImports(t *testing.T) imports {
	found := imports{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if pkg, err := build.ImportDir(path, 0); err == nil && len(pkg.GoFiles) > 0 {
			found[filepath.ToSlash(path)] = pkg.Imports
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// reach lists the project's packages that one depends on, directly or not.
func (all imports) reach(pkg string) (reached []string) {
	for next := []string{pkg}; len(next) > 0; next = next[1:] {
		for _, imported := range all[next[0]] {
			if name, ours := strings.CutPrefix(imported, module); ours && !slices.Contains(reached, name) {
				reached, next = append(reached, name), append(next, name)
			}
		}
	}
	return reached
}

func under(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

// layers lists the folders from the bottom up. A package may import those of its own folder and of lower layers.
var layers = [][]string{
	{"units"},
	{"internal/base", "market", "ga", "oar", "predict"},
	{"broker/api", "internal/spec", "sites"},
	{"internal/transport"},
	{"internal/broker", "internal/site", "broker/client"},
	{"internal/present", "sites/runner", "sites/drivertest"},
	{"internal/run"},
	{"broker", "configs", "testbed"},
	{"internal/cli"},
	{"cmd"},
}

// folderOf gives the innermost of the layers' folders that holds a package, and its layer.
func folderOf(pkg string) (folder string, layer int) {
	for i, folders := range layers {
		for _, candidate := range folders {
			if under(pkg, candidate) && len(candidate) > len(folder) {
				folder, layer = candidate, i
			}
		}
	}
	return folder, layer
}

func TestImportsPointDown(t *testing.T) {
	for pkg, imported := range readImports(t) {
		folder, layer := folderOf(pkg)
		if folder == "" {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, path := range imported {
			name, ours := strings.CutPrefix(path, module)
			if other, otherLayer := folderOf(name); ours && other != folder && otherLayer >= layer && !sideways(folder, other) {
				t.Errorf("%s imports %s, but %s is not below %s", pkg, name, other, folder)
			}
		}
	}
}

// sideways allows the readers of what users write to use the public types, and each other.
func sideways(folder, other string) bool {
	readers := []string{"internal/spec", "sites"}
	return slices.Contains(readers, folder) && (other == "broker/api" || slices.Contains(readers, other))
}

func TestTheAlgorithmsKnowOnlyUnits(t *testing.T) {
	all := readImports(t)
	for pkg := range all {
		folder, _ := folderOf(pkg)
		for _, dependency := range all.reach(pkg) {
			if under(pkg, "market", "ga", "oar", "predict") && !under(dependency, folder, "units") {
				t.Errorf("%s depends on %s", pkg, dependency)
			}
		}
	}
}

func TestTheSitesSideBuildsWithoutTheBrokersLibraries(t *testing.T) {
	all := readImports(t)
	for pkg := range all {
		if !under(pkg, "internal/site", "sites") {
			continue
		}
		for _, dependency := range append(all.reach(pkg), pkg) {
			for _, path := range all[dependency] {
				if under(path, module+"ga", module+"internal/broker", "database", "modernc.org", "gonum.org", "html/template") {
					t.Errorf("%s depends on %s, through %s", pkg, path, dependency)
				}
			}
		}
	}
}

func TestDecisionsDoNoIO(t *testing.T) {
	for pkg, imported := range readImports(t) {
		if !under(pkg, "internal/broker/core", "internal/broker/planning", "internal/site/agent/agentcore", "internal/site/worker/workercore", "market", "ga", "oar", "predict") {
			continue
		}
		for _, name := range imported {
			if under(name, "os", "net", "syscall", "database", "crypto/rand") {
				t.Errorf("%s imports %s, but the simulator must be able to run it", pkg, name)
			}
		}
	}
}

func TestEveryPackageHasDoc(t *testing.T) {
	for pkg := range readImports(t) {
		if _, err := os.Stat(filepath.Join(pkg, "doc.go")); err != nil && !under(pkg, "cmd") {
			t.Error(err)
		}
	}
}
