package grid5000

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const maxFileSize = 16 * units.MiB

// siteFolders takes the root of the repository, its data/grid5000, its sites, or one site.
func siteFolders(root string) ([]string, error) {
	if isSite(root) {
		absolute, err := filepath.Abs(root) // "." has no name
		return []string{absolute}, err
	}
	for _, parent := range []string{"data/grid5000/sites", "grid5000/sites", "sites", "."} {
		folders, err := list(filepath.Join(root, parent), isSite)
		if len(folders) > 0 || err != nil {
			return folders, err
		}
	}
	return nil, fmt.Errorf("%s has no folder like sites/SITE/clusters; name a checkout of Grid'5000's reference repository, or one site of its data/grid5000", root)
}

func isSite(folder string) bool { return isFolder(filepath.Join(folder, "clusters")) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// list gives the paths in a folder that keep accepts, hidden ones aside. A missing folder is empty.
func list(folder string, keep func(path string) bool) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, textfile.PathError(folder, err)
	}
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && keep(path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// readAll reads each JSON file of a folder.
func readAll[T any](folder string) ([]T, error) {
	paths, err := list(folder, func(path string) bool { return filepath.Ext(path) == ".json" })
	if err != nil {
		return nil, err
	}
	records := make([]T, len(paths))
	for i, path := range paths {
		text, err := textfile.Read(path, maxFileSize)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal([]byte(text), &records[i]); err != nil {
			return nil, textfile.PathError(path, err)
		}
	}
	return records, nil
}
