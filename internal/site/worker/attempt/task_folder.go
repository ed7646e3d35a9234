package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxFoldersListed ends a search among links that lead to the same folders over and over.
const maxFoldersListed = 1_000_000

// taskFolder reads the folder of a task that has ended. As an [fs.FS], unlike that of
// its root, it takes names that are not UTF-8, and never waits at a named pipe.
type taskFolder struct {
	ctx  context.Context
	root *os.Root
	// theirs says that it is the user's workdir, where no permission may be changed.
	theirs bool
	// changed, if set, spares the listing of inputs that the task has not touched.
	changed suspects
	listed  int
	// err is the first failure of ReadDir, which a search by pattern passes over.
	err error
}

// open gives itself the permission to read, if the task has taken that away.
func (f *taskFolder) open(name string, flags int) (*os.File, error) {
	flags |= os.O_RDONLY | syscall.O_NONBLOCK
	file, err := f.root.OpenFile(name, flags, 0)
	if errors.Is(err, fs.ErrPermission) && !f.theirs && f.root.Chmod(name, 0o700) == nil {
		return f.root.OpenFile(name, flags, 0)
	}
	return file, err
}

// lstat gives itself the permission to enter the folders on the way, if the task has taken that away.
func (f *taskFolder) lstat(name string) (fs.FileInfo, error) {
	info, err := f.root.Lstat(name)
	if errors.Is(err, fs.ErrPermission) && !f.theirs && name != "." {
		if parent, _ := f.lstat(path.Dir(name)); parent != nil && parent.IsDir() && f.root.Chmod(path.Dir(name), 0o700) == nil {
			return f.root.Lstat(name)
		}
	}
	return info, err
}

// list gives the names in a folder, sorted. A folder that is gone has none: a task may remove even its own.
func (f *taskFolder) list(name string) (names []string, err error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	f.listed++
	if f.listed > maxFoldersListed {
		return nil, failf("its outputs lie in more than the limit of 1,000,000 folders; pack them in an archive")
	}
	folder, err := f.open(name, syscall.O_DIRECTORY)
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(0)
		slices.Sort(names)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return names, unreadable(name, err)
	}
	return names, nil
}

// listChanged is list, but may leave out inputs that are as they were placed.
func (f *taskFolder) listChanged(name string) ([]string, error) {
	if f.changed != nil {
		if info, err := f.lstat(name); err == nil {
			if names, known := f.changed(name, info); known {
				return names, nil
			}
		}
	}
	return f.list(name)
}

// resolve follows all the links of a name. What it gives starts with ".." if that lies outside the folder.
func (f *taskFolder) resolve(name string) (string, error) {
	folder, err := filepath.EvalSymlinks(f.root.Name())
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	return filepath.Rel(folder, real)
}

func (f *taskFolder) Open(name string) (fs.File, error) { return f.open(name, 0) }

// Stat describes a link itself where it leads nowhere, or outside, so that a pattern still finds it.
func (f *taskFolder) Stat(name string) (fs.FileInfo, error) {
	if info, err := f.root.Stat(name); err == nil {
		return info, nil
	}
	return f.lstat(name)
}

func (f *taskFolder) ReadDir(name string) ([]fs.DirEntry, error) { return f.readDir(name, f.list) }

// changedParts is a task's folder for a pattern that follows no links, and so finds nothing new among untouched inputs.
type changedParts struct{ *taskFolder }

func (c changedParts) ReadDir(name string) ([]fs.DirEntry, error) {
	return c.readDir(name, c.listChanged)
}

func (f *taskFolder) readDir(name string, list func(string) ([]string, error)) ([]fs.DirEntry, error) {
	name = strings.TrimSuffix(name, "/")
	if info, err := f.Stat(name); err != nil || !info.IsDir() {
		return nil, err
	}
	names, err := list(name)
	f.err = cmp.Or(f.err, err)
	var entries []fs.DirEntry
	for _, child := range names {
		if info, err := f.lstat(path.Join(name, child)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			f.err = cmp.Or(f.err, unreadable(path.Join(name, child), err))
		}
	}
	return entries, nil
}

// unreadable blames the task for what it left, unless the error is one of the site's.
func unreadable(path string, err error) error {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.EIO, syscall.ESTALE, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE:
		return fmt.Errorf("read the output %s: %w", path, err)
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return failf("the output %q cannot be read: %v", path, err)
}
