package results

import (
	"context"
	"errors"
	"io"
	"os"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Copier is Copy for a command on the user's own machine. The broker may never have had the large files of a reused
// task, so it looks for those in the application's results folder. The zero value is ready, for one application.
type Copier struct {
	// paths gives, by checksum, where the folder's records say that large files are. It is nil until one is needed.
	paths map[string]string
}

// Copy writes to w a file that a task left.
func (c *Copier) Copy(ctx context.Context, w io.Writer, broker Broker, status api.Status, task api.Task, file api.File) error {
	var err error = &api.Error{Code: api.CodeNotFound, Message: "it is gone, as the application has been cleaned"}
	if !status.Cleaned || file.Checksum == "" {
		err = Copy(ctx, w, broker, status.ID, file)
	}
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeNotFound || task.ReusedFrom == nil {
		return err
	}
	if root, err := os.OpenRoot(status.Out); err == nil {
		defer root.Close()
		// The result may not have moved to the task's index yet, or may have moved on since.
		for _, name := range []string{path.Join(taskFolder(task), file.Path), c.find(root, file.Checksum)} {
			if condition, _ := inspect(root, name, file, 0); condition == Intact {
				return copyFrom(w, root, name, file)
			}
		}
	}
	return &api.Error{Code: api.CodeNotFound, Message: "its task was reused, and the file is neither at the broker nor in the folder that it was reused from; run the application again to make it"}
}

func (c *Copier) find(root *os.Root, checksum string) string {
	if c.paths == nil {
		c.paths = map[string]string{}
		all, _ := readRecords(root) // Without them, only the task's own folder is tried.
		for _, r := range all {
			for _, file := range r.Files {
				if !file.Small && !file.Discarded {
					c.paths[file.Checksum] = path.Join(r.folder(), file.Path)
				}
			}
		}
	}
	return c.paths[checksum]
}
