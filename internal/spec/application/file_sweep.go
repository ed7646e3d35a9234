package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// fileAxis is a parameter whose values name files.
type fileAxis struct {
	node *yamlfile.Node
	// column is its place in the product, and local has the path on this machine for each value.
	column int
	local  map[string]string
}

// readFileAxis reads {files: PATTERN}, or a list of patterns. The values are in the order of their bytes, whatever the locale.
func (f *stageFile) readFileAxis(name string, n *yamlfile.Node) (api.Axis, error) {
	axis := fileAxis{node: n, column: len(f.Sweep.Product), local: map[string]string{}}
	var patterns []string
	err := n.Decode(yamlfile.Keys{Required: []string{"files"}, Readers: map[string]yamlfile.Reader{"files": yamlfile.Each(&patterns, yamlfile.AsTyped)}})
	workdir := f.Workdir[api.AnySite]
	if err == nil && f.InPlace() && f.Here == (api.FolderID{}) {
		// A folder of the site cannot be seen from here, so it is taken to mirror the application's.
		workdir, err = filepath.Abs(f.folder)
	}
	for i := 0; err == nil && i < len(patterns); i++ {
		err = n.Find("files").Wrap(axis.add(f.newCollector(), patterns[i], workdir))
	}
	f.fileAxes = append(f.fileAxes, axis)
	return api.Axis{Name: name, Values: slices.Sorted(maps.Keys(axis.local))}, err
}

// add takes the files that a pattern matches, or the folders if it ends with a slash. workdir is set for tasks that run in place.
func (a fileAxis) add(c *collector, pattern, workdir string) error {
	names, err := c.match(pattern)
	if err != nil {
		return err
	}
	wantsFolders, matched := strings.HasSuffix(pattern, "/"), false
	for _, name := range names {
		local := locate(c.folder, name)
		// A link to nothing stays, and is reported with the inputs.
		if info, err := os.Stat(local); (err == nil && info.IsDir()) != wantsFolders || path.Clean(name) == "." {
			continue
		}
		if c.results.strayedIntoEarlier(c.folder, pattern, name) {
			continue
		}
		value := sweptName(c, pattern, name)
		if workdir != "" {
			if value, err = nameInPlace(workdir, name, local); err != nil {
				return err
			}
		}
		if strings.HasPrefix(value, "-") {
			value = "./" + value // A program would take it for an option.
		}
		if earlier, taken := a.local[value]; taken && earlier != local {
			return fmt.Errorf("%s and %s would both be %q for the tasks; rename one", earlier, local, value)
		}
		a.local[value], matched = local, true
	}
	switch {
	case len(a.local) > maxInputs:
		return errTooManyInputs
	case matched:
		return nil
	case c.results.strayedIntoEarlier(c.folder, pattern, names[0]):
		return fmt.Errorf("%q matches only the results of earlier runs, such as %s; to use those, start it with their folder", pattern, names[0])
	case wantsFolders:
		return fmt.Errorf("%q matches no folder; for files, leave out the last /", pattern)
	}
	return fmt.Errorf("%q matches only folders; add /* for the files in them, or / for a task for each folder", pattern)
}

// sweptName gives the path that a task finds a match under. One from outside the application's folder
// keeps all that the wildcards matched, as that is what tells it from the others.
func sweptName(c *collector, pattern, name string) string {
	if name == pattern || filepath.IsLocal(homedir.Expand(name)) {
		return c.destination(name)
	}
	base, _ := doublestar.SplitPattern(path.Clean(pattern))
	return strings.TrimPrefix(strings.TrimPrefix(name, base), "/")
}

// nameInPlace gives the path that leads from a workdir to a match.
func nameInPlace(workdir, name, local string) (string, error) {
	if filepath.IsAbs(homedir.Expand(name)) {
		return local, nil
	}
	// A .. in the result must not pass through a link.
	from, fromErr := filepath.EvalSymlinks(workdir)
	folder, folderErr := filepath.Abs(filepath.Dir(local))
	if rest, err := filepath.Rel(workdir, folder); err == nil && filepath.IsLocal(rest) {
		return filepath.Join(rest, filepath.Base(local)), nil
	}
	folder, linkErr := filepath.EvalSymlinks(folder)
	if err := cmp.Or(fromErr, folderErr, linkErr); err != nil {
		return "", err
	}
	return filepath.Rel(from, filepath.Join(folder, filepath.Base(local)))
}

// addSweptFiles gives each task the files that its values name, beside the inputs that it has. own is nil if it has none.
func (f *stageFile) addSweptFiles(own []*collector, common *collector) ([]*collector, error) {
	for _, axis := range f.fileAxes {
		tasks, count, size := sweep.Len(f.Sweep), 0, units.Bytes(0)
		if tasks > maxInputs {
			return nil, axis.node.Wrap(errors.New("a sweep over files has at most 100,000 tasks; split it, or give each task more of the work"))
		}
		for len(own) < tasks {
			own = append(own, common.newCollector())
		}
		for i, c := range own {
			value := sweep.Values(f.Sweep, i+1)[axis.column]
			if err := c.walk(axis.local[value], path.Clean(value), nil); err != nil {
				return nil, axis.node.Wrap(err)
			}
			c.leaveOut(common)
			count, size = count+len(c.found), size+c.size
			if count > maxInputs {
				return nil, axis.node.Wrap(errTooManyInputs)
			} else if size > maxTaskInputSize {
				return nil, axis.node.Wrap(errTaskInputsTooLarge)
			}
		}
	}
	return own, nil
}

// leaveOut drops the files that another collector has under the same path.
func (c *collector) leaveOut(other *collector) {
	maps.DeleteFunc(c.found, func(path string, s source) bool {
		return other.found[path].info != nil && os.SameFile(other.found[path].info, s.info)
	})
}
