package results

import (
	"fmt"
	"os"
	"path"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
)

// yoursFolder, in aside/N, has the user's files under the paths that they had.
const yoursFolder = "yours"

// aside is the folder aside/N of one fetch. It is made when it is first needed.
type aside struct {
	root   *os.Root
	number int
	report api.Aside
}

// open makes the folder, and gives its number.
func (a *aside) open() (int, error) {
	if a.number != 0 {
		return a.number, nil
	}
	names, err := listFolder(a.root, asideFolder)
	if err != nil {
		return 0, err
	}
	next := 1
	for _, name := range names {
		if taken, err := strconv.Atoi(name); err == nil {
			next = max(next, taken+1)
		}
	}
	if err := a.root.MkdirAll(asidePath(next), 0o777); err != nil {
		return 0, fmt.Errorf("making a folder for what is kept aside: %w", err)
	}
	a.number, a.report.Folder = next, asidePath(next)
	return next, nil
}

// keepYours moves a file or a folder of the user's out of the way.
func (a *aside) keepYours(name string) error {
	a.noteYours(name)
	return a.keep(name, path.Join(yoursFolder, name))
}

func (a *aside) noteYours(name string) {
	const mostExamples = 5
	a.report.Files++
	if len(a.report.Examples) < mostExamples {
		a.report.Examples = append(a.report.Examples, name)
	}
}

// keep moves name to a path in the folder.
func (a *aside) keep(name, as string) error {
	number, err := a.open()
	if err != nil {
		return err
	}
	as = path.Join(asidePath(number), as)
	if err := a.root.MkdirAll(path.Dir(as), 0o777); err != nil {
		return err
	}
	return a.root.Rename(name, as)
}

// countResults adds the results that have stayed in the folder to the report, and what the user had changed in them.
// Others only passed through it, on their way to another index.
func (a *aside) countResults(all []*Record) error {
	for _, r := range all {
		if a.number == 0 || r.Aside != a.number || r.Gone {
			continue
		}
		a.report.Results++
		changed, err := strays(a.root, r)
		if err != nil {
			return err
		}
		for _, file := range r.Files {
			name := path.Join(r.folder(), file.Path)
			if condition, _ := inspect(a.root, name, file.File, file.Stamp); condition == Edited && !file.Discarded && !file.Folder {
				changed = append(changed, name)
			}
		}
		for _, name := range changed {
			a.noteYours(name[len(a.report.Folder)+1:])
		}
	}
	return nil
}

// close removes every aside/N that holds nothing, and gives the report, or nil if nothing was kept.
func (a *aside) close(all []*Record) *api.Aside {
	inUse := map[string]bool{}
	for _, r := range all {
		if r.Aside != 0 && !r.Gone {
			inUse[strconv.Itoa(r.Aside)] = true
		}
	}
	names, _ := listFolder(a.root, asideFolder)
	for _, name := range names {
		if _, err := strconv.Atoi(name); err == nil && !inUse[name] {
			removeEmptyFolders(a.root, path.Join(asideFolder, name), ".")
		}
	}
	if a.report.Results+a.report.Files == 0 {
		return nil
	}
	return &a.report
}
