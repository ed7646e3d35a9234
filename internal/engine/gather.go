package engine

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"path"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/store"
	"github.com/gridbroker/gridbroker/units"
)

// gather turns the results of some stages into inputs. Each stage's small files
// make one archive, which is the same for all that wait for it, so a site gets it once.
func (e *Engine) gather(ctx context.Context, request *core.Gathering) (carried core.Carried, err error) {
	for _, stage := range request.From {
		checksum, err := e.Files.Outputs(request.Application.String()).Make(func(w io.Writer) error {
			return e.pack(ctx, w, request.Application, stage, &carried)
		})
		if err != nil {
			return carried, err
		}
		carried.Archives = append(carried.Archives, checksum)
	}
	return carried, nil
}

// pack archives the folders and the small files of a stage's successes, and lists the large files.
func (e *Engine) pack(ctx context.Context, w io.Writer, app core.ApplicationID, stage core.Stage, carried *core.Carried) error {
	const entrySize = 512 * units.Bytes(1)
	archive, root := tar.NewWriter(w), path.Join("inputs", stage.Name)
	folder := func(name string) error {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
	}
	if err := folder(root); err != nil {
		return err
	}
	query := store.AttemptQuery{Application: app, After: stage.Offset, Last: stage.Offset + stage.Total, WithFiles: true}
	for attempt, err := range e.Store.Attempts(ctx, query) {
		if err != nil {
			return err
		}
		if attempt.Outcome != core.Succeeded {
			continue
		}
		task := path.Join(root, strconv.Itoa(attempt.Task-stage.Offset))
		err = folder(task)
		for _, file := range attempt.Files {
			// A site could name any path, and this one goes on to other sites.
			if err == nil && fs.ValidPath(file.Path) && file.Path != "." {
				carried.Size += file.Size + entrySize
				err = carry(archive, path.Join(task, file.Path), file, carried)
			}
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func carry(archive *tar.Writer, name string, file api.File, carried *core.Carried) error {
	mode := fs.FileMode(0o444)
	if file.Executable {
		mode = 0o555
	}
	if file.Checksum != "" {
		carried.Files = append(carried.Files, api.Input{Path: name, Mode: mode, Size: file.Size, Checksum: file.Checksum})
		return nil
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(len(file.Content))}); err != nil {
		return err
	}
	_, err := archive.Write(file.Content)
	return err
}
