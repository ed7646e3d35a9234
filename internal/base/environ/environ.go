package environ

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// List holds variables as NAME=VALUE. Of two with one name, the later counts.
type List []string

type key struct{}

// With gives a context that carries a list.
func With(ctx context.Context, list List) context.Context { return context.WithValue(ctx, key{}, list) }

// From gives a copy of the list that a context carries, or else this process's environment.
func From(ctx context.Context) List {
	if list, carried := ctx.Value(key{}).(List); carried {
		return slices.Clone(list)
	}
	return os.Environ()
}

// Get gives the value of a variable, which is empty if it is not set.
func (l List) Get(name string) string {
	for _, variable := range slices.Backward(l) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// LookPath is like [exec.LookPath], on the list's PATH. It skips relative folders.
func (l List) LookPath(program string) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	for _, folder := range filepath.SplitList(l.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}
