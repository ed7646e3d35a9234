package results

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/transport/tree"
)

// taskPath gives INDEX, or STAGE/INDEX.
func taskPath(task api.Task) string { return path.Join(task.Stage, strconv.Itoa(task.Index)) }

func taskFolder(task api.Task) string { return path.Join(tasksFolder, taskPath(task)) }

// writeFiles makes a task's folder hold what its latest attempt left.
func (f fetch) writeFiles(ctx context.Context, task api.Task) error {
	if f.root == nil {
		return nil
	}
	if task.Stage != "" && !isInside(task.Stage) {
		return fmt.Errorf("the stage %q leaves the folder of tasks", task.Stage)
	}
	if err := tree.Check(task.Files); err != nil {
		return err
	}
	if slices.ContainsFunc(f.status.Stages, func(s api.StageStatus) bool { return s.Name == task.Stage && s.Discard }) {
		task.Files = slices.DeleteFunc(slices.Clone(task.Files), func(file api.File) bool { return file.Path != "stdout" && file.Path != "stderr" })
	}
	if f.mayBeStale {
		if err := f.removeStale(task); err != nil {
			return err
		}
	}
	if task.State != api.TaskDone && len(task.Files) > 0 {
		if err := f.noteProvisional(task); err != nil {
			return err
		}
	}
	if err := f.writeFoldersAndLinks(task); err != nil {
		return err
	}
	for _, file := range task.Files {
		if !file.IsRegular() {
			continue
		}
		name := path.Join(taskFolder(task), file.Path)
		if err := f.writeFile(ctx, name, file); IsLoss(err) {
			f.lost.Add(name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func isInside(name string) bool { return fs.ValidPath(name) && name != "." }

func (f fetch) writeFile(ctx context.Context, name string, file api.File) error {
	if f.has(name, file) {
		return nil
	}
	if f.status.Cleaned && file.Checksum != "" {
		return &api.Error{Code: api.CodeNotFound, Message: "it is gone, as the application has been cleaned"}
	}
	mode := fs.FileMode(0o666)
	if file.Executable {
		mode = 0o777
	}
	return replace(f.root, name, mode, func(w io.Writer) error { return Copy(ctx, w, f.broker, f.id, file) })
}

// has reports whether name already is the file.
func (f fetch) has(name string, file api.File) bool {
	info, err := f.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(file.Size) || (info.Mode()&0o100 != 0) != file.Executable {
		return false
	}
	content, err := f.root.Open(name)
	if err != nil {
		return false
	}
	defer content.Close()
	return copyChecked(io.Discard, content, file) == nil
}

// Copy writes to w a file that a task of an application left. It fails, after
// writing, if that was not the content that the task made.
func Copy(ctx context.Context, w io.Writer, broker Broker, id string, file api.File) error {
	if file.Checksum == "" || len(file.Content) == int(file.Size) {
		return copyChecked(w, bytes.NewReader(file.Content), file)
	}
	content, err := broker.Download(ctx, id, file.Checksum)
	if err != nil {
		return err
	}
	defer content.Close()
	return copyChecked(w, content, file)
}

func copyChecked(w io.Writer, content io.Reader, file api.File) error {
	hash := checksum.New()
	// One byte more than promised shows that there is too much.
	size, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(content, int64(file.Size)+1))
	if err != nil {
		return err
	}
	if size != int64(file.Size) || hash.Checksum() != checksumOf(file) {
		return fmt.Errorf("%q is damaged: it does not match its size and checksum", file.Path)
	}
	return nil
}

func checksumOf(file api.File) string {
	if file.Checksum != "" {
		return file.Checksum
	}
	return checksum.Of(file.Content)
}
