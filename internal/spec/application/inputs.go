package application

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

// collector lists the inputs of an application. It reads no content before
// freeze, so that inputs past a limit are refused at once.
type collector struct {
	scope
	// found is keyed by the path in the task's folder.
	found map[string]source
	size  units.Bytes
}

// scope is where inputs are looked for.
type scope struct {
	folder string
	// confined refuses all files outside the folder.
	confined bool
	results  OwnResults
	// here has tasks run in the current folder.
	here bool
	// tables are those of Values.
	tables map[string]api.Sweep
}

// A source is a local file or folder.
type source struct {
	path  string
	info  fs.FileInfo
	empty bool
}

func (s scope) newCollector() *collector {
	return &collector{scope: s, found: map[string]source{}}
}

// add takes a file, a folder, or all that a pattern matches.
func (c *collector) add(pattern string) error {
	names, err := c.match(pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := c.walk(locate(c.folder, name), c.destination(name), nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) match(pattern string) ([]string, error) {
	if strings.TrimSpace(pattern) == "" {
		return nil, errors.New("a name is empty; remove it")
	}
	if err := c.checkConfined(pattern); err != nil {
		return nil, err
	}
	if exists(locate(c.folder, pattern)) {
		return []string{pattern}, nil
	}
	if err := checkPattern(pattern); err != nil {
		return nil, err
	}
	base, glob := doublestar.SplitPattern(path.Clean(pattern))
	var options []doublestar.GlobOption
	if strings.Contains(glob, "**") { // A link could lead it round in circles.
		options = append(options, doublestar.WithNoFollow())
	}
	names, err := doublestar.Glob(os.DirFS(locate(c.folder, base)), glob, options...)
	names = slices.DeleteFunc(names, func(name string) bool { return c.results.includes(locate(c.folder, base), name) })
	if err != nil || len(names) == 0 {
		return nil, notFound(c.folder, pattern)
	}
	for i, name := range names {
		names[i] = path.Join(base, name)
		if err := c.checkConfined(names[i]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (c *collector) checkConfined(name string) error {
	if c.confined && !filepath.IsLocal(homedir.Expand(name)) {
		return fmt.Errorf("%q is not among the files that were uploaded; give a path inside their folder", name)
	}
	return nil
}

// destination gives the path that a task finds name under.
func (c *collector) destination(name string) string {
	if filepath.IsLocal(homedir.Expand(name)) {
		return path.Clean(name)
	}
	outside := locate(c.folder, name)
	if absolute, err := filepath.Abs(outside); err == nil { // ".." has no base name of its own
		outside = absolute
	}
	return filepath.Base(outside)
}

// walk adds the file or folder at local under the name destination. It follows links. around lists the enclosing
// folders, to detect a loop.
func (c *collector) walk(local, destination string, around []fs.FileInfo) error {
	info, err := os.Stat(local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is a link to nothing; mend it or remove it", local)
	case err != nil:
		return textfile.PathError(local, err)
	case info.Mode().IsRegular():
		return c.take(destination, source{path: local, info: info})
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder; leave it out", local)
	case slices.ContainsFunc(around, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s is a link to a folder that holds it, so it never ends; remove it", local)
	}
	entries, err := listFolder(local)
	if err != nil {
		return textfile.PathError(local, err)
	}
	if destination != "." {
		err = c.take(destination, source{path: local, info: info, empty: len(entries) == 0 && !c.results.isFolder(info)})
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if name := entries[i]; !c.results.includes(local, name) {
			err = c.walk(filepath.Join(local, name), path.Join(destination, name), append(around, info))
		}
	}
	return err
}

// listFolder gives the sorted names in a folder. It stops well past the limit on inputs, which then refuses the folder.
func listFolder(local string) ([]string, error) {
	folder, err := os.Open(local)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(2 * maxInputs)
	if err == io.EOF {
		err = nil
	}
	slices.Sort(names)
	return names, err
}

func (c *collector) take(destination string, s source) error {
	if earlier, taken := c.found[destination]; taken {
		if os.SameFile(earlier.info, s.info) {
			return nil
		}
		return fmt.Errorf("%s and %s would both be %q in the task's folder; rename one", earlier.path, s.path, destination)
	}
	c.found[destination] = s
	if !s.info.IsDir() {
		c.size += min(units.Bytes(s.info.Size()), maxInputSize+1)
	}
	switch {
	case len(c.found) > maxInputs:
		return errTooManyInputs
	case c.size > maxInputSize:
		return fmt.Errorf("with %s, %w", s.path, errInputsTooLarge)
	}
	return checkPath(destination)
}

// freeze gives the inputs, in the order of their paths, with their checksums.
func (c *collector) freeze(contents *checksumCache) ([]api.Input, error) {
	var inputs []api.Input
	for _, destination := range slices.Sorted(maps.Keys(c.found)) {
		s := c.found[destination]
		var input api.Input
		if !s.info.IsDir() {
			var err error
			if input, err = contents.measure(s.path); err != nil {
				return nil, err
			}
		} else if !s.empty {
			continue
		}
		input.Path, input.Mode = destination, s.info.Mode()&(fs.ModePerm|fs.ModeDir)
		inputs = append(inputs, input)
	}
	return inputs, checkInputs(inputs)
}

// checksumCache remembers the files that have been hashed, so that a file which several stages use is read once.
type checksumCache struct {
	byPath map[string]api.Input
	// sources gives the absolute path of each file, by checksum.
	sources map[string]string
	memo    checksum.Memo
}

func newChecksumCache(memo checksum.Memo) *checksumCache {
	return &checksumCache{byPath: map[string]api.Input{}, sources: map[string]string{}, memo: memo}
}

// measure gives the size and the checksum of a local file.
func (c *checksumCache) measure(local string) (input api.Input, err error) {
	if known, read := c.byPath[local]; read {
		return known, nil
	}
	sum, size, err := c.memo.File(local, int64(maxInputSize)+1) // it may be growing
	if err != nil {
		return input, textfile.PathError(local, err)
	}
	input.Checksum, input.Size = sum, units.Bytes(size)
	c.byPath[local] = input
	c.sources[input.Checksum], err = filepath.Abs(local)
	return input, err
}

// locate gives the path of a name that is written in a file of folder.
func locate(folder, name string) string {
	name = homedir.Expand(name)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(folder, name)
}

// exists also counts a path that it may not look at, so that the code which opens the path reports the real error.
func exists(local string) bool {
	_, err := os.Lstat(local)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

func notFound(folder, name string) error {
	local := locate(folder, name)
	entries, _ := os.ReadDir(filepath.Dir(local)) // only for a suggestion
	var neighbours []string
	for _, entry := range entries {
		neighbours = append(neighbours, entry.Name())
	}
	if nearest, found := spelling.Nearest(filepath.Base(local), neighbours); found {
		return fmt.Errorf("%q is not found; did you mean %q?", name, path.Join(path.Dir(path.Clean(name)), nearest))
	}
	return fmt.Errorf("%q is not found; a path counts from the folder of the application's file, or else the current one", name)
}
