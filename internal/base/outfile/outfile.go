package outfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

// File is a path, and what writes its content.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Bytes is a file whose content is at hand.
func Bytes(path string, content []byte) File {
	return File{path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
}

// Check tells, before any long work, of a path that [Write] would refuse.
func Check(path string) error {
	d, err := newDraft(path)
	if err != nil {
		return textfile.PathError(path, err)
	}
	if d.hidden == "" {
		return nil
	}
	defer d.discard()
	return d.write(context.Background(), Bytes(path, nil))
}

// Write writes every file under a hidden name, and only then renames them, in order. So if a write fails or ctx ends,
// the files that were there stay as they were. A pipe, a device or stdout is written directly.
func Write(ctx context.Context, files ...File) error {
	drafts := make([]draft, len(files))
	for i, file := range files {
		var err error
		if drafts[i], err = newDraft(file.Path); err != nil {
			return textfile.PathError(file.Path, err)
		}
		defer drafts[i].discard()
		if err := drafts[i].write(ctx, file); err != nil {
			return err
		}
	}
	for _, d := range drafts {
		if d.hidden != "" {
			if err := os.Rename(d.hidden, d.target); err != nil {
				return err
			}
		}
	}
	return nil
}

type draft struct {
	// hidden is empty if the target is written directly.
	target, hidden string
	// replaced is the file that is there now, if any.
	replaced fs.FileInfo
}

func newDraft(path string) (draft, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return draft{}, err
	case info.IsDir():
		return draft{}, syscall.EISDIR
	case !info.Mode().IsRegular() || isStdout(info):
		return draft{target: path}, nil
	default:
		// A rename would replace a file that is protected from writing, and a link instead of its target.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return draft{}, err
		}
		file.Close()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return draft{}, err
		}
	}
	return draft{path, filepath.Join(filepath.Dir(path), ".gridbroker-partial-"+rand.Text()), info}, nil
}

// isStdout finds a path such as /dev/stdout, when the shell has sent that to a file.
func isStdout(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

func (d draft) write(ctx context.Context, content File) error {
	file, err := os.OpenFile(cmp.Or(d.hidden, d.target), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return textfile.PathError(content.Path, err)
	}
	if d.replaced != nil {
		_ = file.Chmod(d.replaced.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := cmp.Or(content.Write(interruptible{ctx, file}), file.Close()); err != nil {
		return textfile.PathError(content.Path, err)
	}
	return nil
}

func (d draft) discard() {
	if d.hidden != "" {
		os.Remove(d.hidden)
	}
}

type interruptible struct {
	ctx context.Context
	io.Writer
}

func (w interruptible) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
