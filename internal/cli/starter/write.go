package starter

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/configs"
	"github.com/gridbroker/gridbroker/sites"
)

//go:embed app.yaml
var application []byte

// Written says what became of a file.
type Written struct {
	Path string `json:"path"`
	// Action is "wrote", "extended" or "kept".
	Action string `json:"action"`
}

// Write makes a grid file of some sites, or adds the new ones to it, and puts an application and the schemas beside it.
// It changes nothing that a user has written.
func Write(gridPath string, found []Site) (written []Written, _ error) {
	action, err := writeGrid(gridPath, found)
	if err != nil {
		return nil, err
	}
	folder := filepath.Dir(gridPath)
	written = []Written{{gridPath, action}, {filepath.Join(folder, "app.yaml"), "wrote"}}
	if _, err := os.Lstat(written[1].Path); err == nil {
		written[1].Action = "kept"
	} else if err := os.WriteFile(written[1].Path, application, 0o666); err != nil {
		return nil, err
	}
	return written, writeSchemas(filepath.Join(folder, ".gridbroker"))
}

func writeGrid(path string, found []Site) (action string, _ error) {
	old, err := os.ReadFile(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	var grid sites.Grid
	if !isNew {
		if grid, err = sites.LoadGrid(path); err != nil {
			return "", fmt.Errorf("%w\nMend that file, or pass --grid with the name of a new one", err)
		}
	}
	if found = newAmong(grid, found); len(found) == 0 {
		return "kept", nil
	}
	entries, err := gridEntries(found, isNew)
	if err != nil {
		return "", err
	}
	// The draft is checked in the same folder, so that its relative paths mean the same as in the real file.
	draft := path + ".draft"
	defer os.Remove(draft)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(draft, append(old, entries...), 0o666)); err != nil {
		return "", err
	}
	switch longer, err := sites.LoadGrid(draft); {
	case isNew && err != nil:
		return "", err
	case isNew:
		return "wrote", os.Rename(draft, path)
	case err != nil || len(longer.Sites) != len(grid.Sites)+len(found):
		return "", fmt.Errorf("%s is laid out so that sites cannot be added at its end; add these yourself:\n%s", path, entries)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return "", err
	}
	_, err = file.Write(entries)
	return "extended", cmp.Or(err, file.Close())
}

// newAmong leaves out the sites that a grid has, and gives the others names that are free.
func newAmong(grid sites.Grid, found []Site) (fresh []Site) {
	known := slices.Clone(grid.Sites)
	for _, site := range found {
		if slices.ContainsFunc(known, func(s sites.Site) bool {
			return s.SSH == site.Host.Name && slices.Equal(s.SSHArgs, site.Host.Args) && s.Manager == site.Manager
		}) {
			continue
		}
		for n, first := 2, site.Name; slices.ContainsFunc(known, func(s sites.Site) bool { return strings.EqualFold(s.Name, site.Name) }); n++ {
			site.Name = fmt.Sprint(first, "-", n)
		}
		known = append(known, sites.Site{Name: site.Name, Manager: site.Manager, SSH: site.Host.Name, SSHArgs: site.Host.Args})
		fresh = append(fresh, site)
	}
	return fresh
}

func writeSchemas(folder string) error {
	err := os.MkdirAll(folder, 0o777)
	for _, name := range []string{"application.schema.json", "grid.schema.json"} {
		schema, missing := configs.Schemas.ReadFile("schemas/" + name)
		err = cmp.Or(err, missing, os.WriteFile(filepath.Join(folder, name), schema, 0o666))
	}
	return err
}
