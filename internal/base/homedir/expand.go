package homedir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Expand puts the home folder in place of a leading ~/. With no home folder, it leaves the path as it is.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Resolve gives the absolute form of a path that was written in a file of folder.
func Resolve(folder, path string) (string, error) {
	path = Expand(path)
	switch {
	case strings.HasPrefix(path, "~/"):
		return "", fmt.Errorf("%.80q is in the home folder, but $HOME is not set", path)
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	}
	return filepath.Abs(filepath.Join(folder, path))
}
