package attempt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// An input is copied if it is small, or while the copies fit in copyAllowance. The rest are shared.
	smallInput    = 256 * units.KiB
	copyAllowance = 64 * units.MiB

	folderMode = 0o755
)

// inputs are what a task finds in its folder.
type inputs struct {
	// all lists each folder before what is in it.
	all []input
	// byPath gives positions in all.
	byPath map[string]int
}

// input is a file, a folder or a symbolic link, as its mode says.
type input struct {
	path string
	// mode is read-only for a file, and writable for a folder.
	mode     fs.FileMode
	size     units.Bytes
	checksum string
	// source is the file of the site's cache that holds the content, from offset on.
	source string
	offset int64
	// target is where a symbolic link leads.
	target string
	// shared is the identity of source, if the task gets a hard link to it and not a copy.
	shared fs.FileInfo
}

// findInputs lists some files of the site's cache, and the entries of some archives whose names start with prefix.
func (r *Runner) findInputs(files []api.Input, archives []string, prefix string) (found inputs, _ error) {
	for _, checksum := range archives {
		if err := found.addArchive(r.claim, checksum, prefix); err != nil {
			return inputs{}, fmt.Errorf("unpack the outputs of earlier stages: %w", err)
		}
	}
	room := copyAllowance
	for _, file := range slices.SortedStableFunc(slices.Values(files), func(a, b api.Input) int { return cmp.Compare(a.Size, b.Size) }) {
		room -= file.Size
		// Through a hard link, a confined task could change the file for other accounts.
		in, err := r.findInput(file, file.Size > smallInput && room < 0 && !r.program.OwnCopies && !r.confined())
		if err == nil {
			err = found.add(in)
		}
		if err != nil {
			return inputs{}, fmt.Errorf("input %s: %w", file.Path, err)
		}
	}
	return found, nil
}

func (r *Runner) findInput(file api.Input, share bool) (_ input, err error) {
	if file.Mode.IsDir() {
		return input{path: file.Path, mode: fs.ModeDir | file.Mode.Perm() | 0o700}, nil
	}
	in := input{path: file.Path, mode: readOnly(file.Mode), size: file.Size, checksum: file.Checksum}
	if !share {
		in.source, err = r.claim.Input(in.checksum)
		return in, err
	}
	if in.source, err = r.claim.InputWithMode(in.checksum, in.mode); err != nil {
		return input{}, err
	}
	in.shared, err = r.shared.guard(in)
	return in, err
}

func readOnly(mode fs.FileMode) fs.FileMode { return mode.Perm()&^0o222 | 0o400 }

// add lists an input after its folders. Nothing can lie below a file or a link, so no path leads out of the task's folder.
func (ins *inputs) add(in input) error {
	in.path = path.Clean(in.path)
	if !filepath.IsLocal(in.path) || in.path == "." {
		return errors.New("it lies outside the task's folder")
	}
	if known, found := ins.find(in.path); found {
		if !known.mode.IsDir() || !in.mode.IsDir() {
			return fmt.Errorf("there are two inputs at %s", in.path)
		}
		known.mode = in.mode
		return nil
	}
	folder := path.Dir(in.path)
	if known, found := ins.find(folder); folder != "." && (!found || !known.mode.IsDir()) {
		if err := ins.add(input{path: folder, mode: fs.ModeDir | folderMode}); err != nil {
			return err
		}
	}
	if ins.byPath == nil {
		ins.byPath = map[string]int{}
	}
	ins.byPath[in.path], ins.all = len(ins.all), append(ins.all, in)
	return nil
}

func (ins *inputs) find(path string) (*input, bool) {
	at, found := ins.byPath[path]
	if !found {
		return nil, false
	}
	return &ins.all[at], true
}

// verify makes sure that what was read from a file of the cache is the input.
func (in input) verify(found string) error { return spool.Verify(in.source, in.checksum, found) }
