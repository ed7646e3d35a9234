package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// maxInlineTotal keeps an event small when its task leaves thousands of small files.
const maxInlineTotal = units.MiB

// collect stores a task's outputs, in order of path. With a task's failure it
// still gives those that there are, for whoever looks for the cause.
func (a *Attempt) collect(ctx context.Context, root *os.Root) (files []api.File, _ error) {
	r := a.runner
	untouched := func(path string, info fs.FileInfo) bool {
		return !info.IsDir() && a.untouched(path, info)
	}
	found, failure := findOutputs(ctx, root, r.outputs.ExpandPatterns(a.task.Index, a.task.Values), r.program.Outputs, untouched)
	inlineRoom := maxInlineTotal
	for _, path := range slices.Sorted(maps.Keys(found)) {
		info := found[path]
		file := api.File{Path: path, Size: units.Bytes(info.Size()), Executable: info.Mode()&0o100 != 0}
		if err := r.storeOutput(ctx, root, &file, file.Size <= min(maxInlineSize, inlineRoom)); err != nil {
			return files, err
		}
		files, inlineRoom = append(files, file), inlineRoom-units.Bytes(len(file.Content))
	}
	return files, failure
}

// storeOutput gives a file its content, or its checksum.
func (r *Runner) storeOutput(ctx context.Context, root *os.Root, file *api.File, inline bool) error {
	source, err := root.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unreadable(file.Path, err)
	}
	defer source.Close()
	defer context.AfterFunc(ctx, func() { source.Close() })()
	content := &io.LimitedReader{R: source, N: int64(file.Size)}
	if inline {
		file.Content, err = io.ReadAll(content)
	} else {
		file.Checksum, err = r.claim.PutFile(content)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return fmt.Errorf("keep the output %s: %w", file.Path, err)
	}
	file.Size -= units.Bytes(content.N)
	return nil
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
