package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

const maxSitePath = 4096

var errInputsInPlace = errors.New("tasks that run in place get no files, and read those of their workdir; remove the inputs, or the workdir")

// readWorkdir takes a path, or a map of paths by site. A relative path is that very folder, beside the application's file.
func (f *stageFile) readWorkdir(n *yamlfile.Node) (err error) {
	if f.Workdir, err = readBySite(n, (*yamlfile.Node).Text); err != nil || n.IsMap() {
		return err
	}
	if path := f.Workdir[api.AnySite]; path != "" && !isSitePath(path) && checkPlainPath(path) == nil && !f.confined {
		return n.Wrap(workdir.At(&f.Stage, locate(f.folder, path)))
	}
	return nil
}

func isSitePath(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// checkPlainPath refuses a path that seems to expect a shell, or a task's values.
func checkPlainPath(path string) error {
	switch {
	case len(path) > maxSitePath || strings.ContainsRune(path, 0):
		return fmt.Errorf("a path has at most %d bytes, and no NUL", maxSitePath)
	case strings.HasPrefix(path, "$"), strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "~/"):
		return fmt.Errorf("no shell reads %.80q; write the path out, or start it with ~/", path)
	case strings.Contains(path, "{{"):
		return fmt.Errorf("%.80q is the same for all tasks, so no {{name}} is replaced in it", path)
	}
	return nil
}

func checkWorkdir(stage api.Stage) error {
	if stage.Here != (api.FolderID{}) && len(stage.Workdir) != 1 {
		return errors.New("here needs one path")
	}
	if stage.Workdir != nil && !stage.InPlace() {
		return errors.New("it names no folder; give a path, or remove it")
	}
	for _, site := range slices.Sorted(maps.Keys(stage.Workdir)) {
		path := stage.Workdir[site]
		if err := checkPlainPath(path); err != nil {
			return err
		}
		if !isSitePath(path) {
			return fmt.Errorf("%.80q is a folder of the site, so start it with / or ~/", path)
		}
	}
	return checkSitesOf(stage.Workdir)
}

// checkInPlace refuses what cannot be right when all tasks share a folder, and names the key at fault.
func checkInPlace(stage api.Stage) (key string, err error) {
	switch {
	case !stage.InPlace():
		return "", nil
	case len(stage.Inputs)+len(stage.TaskInputs) > 0:
		return "inputs", errInputsInPlace
	case stage.Speculate:
		return "speculate", errors.New("two copies of a task that runs in place would write the same files; remove it")
	}
	var saved []string
	if stage.Checkpoint != nil {
		saved = stage.Checkpoint.Files
	}
	return firstError(keyError{"outputs", checkOwnFiles(stage.Outputs, stage.Sweep)}, keyError{"checkpoint", checkOwnFiles(saved, stage.Sweep)})
}

// checkOwnFiles refuses a pattern by which a task would take the files of another for its own.
func checkOwnFiles(patterns []string, tasks api.Sweep) error {
	last := sweep.Len(tasks)
	for _, pattern := range patterns {
		template, err := command.Compile([]string{pattern}, sweep.Columns(tasks))
		if err == nil && last > 1 && !template.Varies(len(sweep.Columns(tasks))) {
			err = fmt.Errorf("the tasks share their workdir, so %.80q would match the files of them all; put a parameter or {{index}} in it, as in out/{{index}}.txt", pattern)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveInputs handles the inputs of a stage that runs in place. They are fine only if they lie where its tasks will look.
func (f *stageFile) leaveInputs() error {
	if len(f.inputs) == 0 {
		return nil
	}
	if f.Here == (api.FolderID{}) || !sameFile(f.folder, f.Workdir[api.AnySite]) {
		return f.node.Find("inputs").Wrap(errInputsInPlace)
	}
	for _, item := range f.inputs {
		text, err := item.Text()
		if err = cmp.Or(err, item.Wrap(checkInputInPlace(text))); err != nil {
			return err
		}
	}
	return nil
}

func checkInputInPlace(pattern string) error {
	if !filepath.IsLocal(pattern) || strings.HasPrefix(pattern, "~/") {
		return fmt.Errorf("tasks that run in place get no files, and %.80q is outside their folder; remove it, and have them read it by that path", pattern)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
