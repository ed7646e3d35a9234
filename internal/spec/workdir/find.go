package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
)

// Here makes a stage's tasks run in the current folder, at the sites that see it.
func Here(stage *api.Stage) error { return At(stage, ".") }

// At makes a stage's tasks run in a folder of this machine, at the sites that see it.
func At(stage *api.Stage, folder string) error {
	path, err := filepath.Abs(folder)
	if err == nil {
		// A link on the way may be of this machine alone.
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		stage.Workdir = map[string]string{api.AnySite: path}
		stage.Here, err = Identify(path)
	}
	if err != nil {
		return fmt.Errorf("tasks cannot run in the folder %s: %w", folder, err)
	}
	return nil
}

// Find gives the folder of this machine that a path leads to. It must lie in one of the allowed ones and, unless here
// is zero, be that folder. An error says what the site lacks, and tells nothing of what lies outside the allowed folders.
func Find(path string, here api.FolderID, allowed []string) (string, error) {
	path = filepath.Clean(homedir.Expand(path))
	if !slices.ContainsFunc(allowed, func(root string) bool { return contains(resolve(homedir.Expand(root)), resolve(path)) }) {
		return "", fmt.Errorf("it does not let this account work in %s; the site's owner can list that folder under workdirs", path)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("it has no folder %s", path)
	case err == nil && !info.IsDir():
		return "", fmt.Errorf("its %s is a file, not a folder", path)
	case err == nil:
		err = unix.Access(path, unix.R_OK|unix.X_OK)
	}
	if err != nil {
		return "", fmt.Errorf("it cannot enter %s: %w", path, err)
	}
	if here != (api.FolderID{}) {
		if found, err := Identify(path); err != nil || !Same(here, found) {
			return "", fmt.Errorf("its %s is another folder than the one of that name on %s", path, here.Host)
		}
	}
	return path, nil
}

// resolve follows the links of a path, as far as that exists.
func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func contains(folder, path string) bool {
	inside, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inside)
}
