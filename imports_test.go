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

func TestImportsPointOneWay(t *testing.T) {
	brokerSide := []string{"internal/broker/core", "internal/broker/engine", "internal/broker/store", "internal/broker/server", "ga", "predict"}
	siteSide := []string{"sites", "internal/site/agent/agentcore", "internal/site/agent/agentloop", "internal/site/drivers", "internal/site/spool", "internal/site/worker", "internal/site/worker/workercore",
		"internal/site/agent/standalone", "internal/transport/remote"}
	all := readImports(t)
	for pkg := range all {
		for _, dependency := range all.reach(pkg) {
			var broken string
			switch root, _, _ := strings.Cut(pkg, "/"); {
			case under(pkg, "units", "testbed/internal/swf", "predict/forecast"):
				broken = "units, swf and forecast are leaves"
			case under(pkg, "market", "ga", "oar", "predict") && !under(dependency, root, "units"):
				broken = "market, ga, oar and predict know only units"
			case under(pkg, siteSide...) && dependency != "predict/forecast" && (dependency == "broker" || under(dependency, brokerSide...)):
				broken = "the agent and the worker know nothing of the broker's side"
			case under(dependency, "internal/cli", "testbed") && !under(pkg, "cmd", "internal/cli", "testbed"):
				broken = "the command line and the testbed sit on top"
			}
			if broken != "" {
				t.Errorf("%s depends on %s, but %s", pkg, dependency, broken)
			}
		}
	}
}

func TestDecisionsDoNoIO(t *testing.T) {
	for pkg, imported := range readImports(t) {
		if !under(pkg, "internal/broker/core", "internal/site/agent/agentcore", "internal/site/worker/workercore", "market", "ga", "oar", "predict") {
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
