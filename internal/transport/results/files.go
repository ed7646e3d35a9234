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
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/transport/tree"
)

// taskPath gives INDEX, or STAGE/INDEX.
func taskPath(task api.Task) string { return path.Join(task.Stage, strconv.Itoa(task.Index)) }

func taskFolder(task api.Task) string { return path.Join(tasksFolder, taskPath(task)) }

// checkPaths refuses a task whose files would leave its folder.
func checkPaths(task api.Task) error {
	if task.Stage != "" && !isInside(task.Stage) {
		return fmt.Errorf("the stage %q leaves the folder of tasks", task.Stage)
	}
	return tree.Check(task.Files)
}

func isInside(name string) bool { return fs.ValidPath(name) && name != "." }

// writeFiles makes a task's folder hold its files, and stamps them in its record. earlier has those of attempts that no longer count.
func (f *fetch) writeFiles(ctx context.Context, task api.Task, r *Record, earlier []api.File) error {
	made := map[string]bool{}
	for i, file := range task.Files {
		recorded, name := &r.Files[i], path.Join(taskFolder(task), file.Path)
		if recorded.Discarded {
			continue
		}
		var condition Condition
		if condition, recorded.Stamp = inspect(f.root, name, file, recorded.Stamp); condition == Intact {
			continue
		}
		if err := f.makeFolder(path.Dir(name), made); err != nil {
			return err
		}
		draft, err := f.draft(ctx, task, file)
		if IsLoss(err) {
			f.lost.Add(name, err)
			continue
		}
		if err == nil && condition == Edited && !slices.ContainsFunc(earlier, func(old api.File) bool { return old.Path == file.Path && old.IsRegular() && f.isCopy(name, old) }) {
			err = f.aside.keepYours(name)
		}
		if err == nil {
			err = f.root.Rename(draft, name)
		}
		if err != nil {
			return err
		}
		if info, err := f.root.Lstat(name); err == nil && file.IsRegular() {
			recorded.Stamp, f.lastWrite = checksum.StampOf(info), time.Now()
		}
	}
	return nil
}

// draft makes a file, a link or a folder that can be renamed into place, and gives its name.
func (f *fetch) draft(ctx context.Context, task api.Task, file api.File) (string, error) {
	name, mode := draftPath(), fs.FileMode(0o666)
	switch {
	case file.Link != "":
		return name, f.root.Symlink(file.Link, name)
	case file.Folder:
		return name, f.root.Mkdir(name, 0o777)
	case file.Executable:
		mode = 0o777
	}
	return writeDraft(f.root, mode, func(w io.Writer) error { return f.copier.Copy(ctx, w, f.broker, f.status, task, file) })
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
