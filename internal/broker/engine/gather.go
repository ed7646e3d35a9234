package engine

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/transport/tree"
	"github.com/gridbroker/gridbroker/units"
)

// gather turns the results of finished stages into inputs for a later stage. The small files of each stage
// go into one archive. All stages that wait for it get the same archive, so a site downloads it once.
func (e *Engine) gather(ctx context.Context, request *core.Gathering) (carried core.Carried, err error) {
	for _, stage := range request.From {
		checksum, err := e.Files.Outputs(request.Application.String()).Make(func(w io.Writer) error {
			return e.pack(ctx, w, request, stage, &carried)
		})
		if err != nil {
			return carried, err
		}
		carried.Archives = append(carried.Archives, checksum)
	}
	return carried, nil
}

// pack archives the folders, links and small files of a stage's successful attempts. It lists the large files in carried.
func (e *Engine) pack(ctx context.Context, w io.Writer, request *core.Gathering, stage core.Stage, carried *core.Carried) error {
	archive := tar.NewWriter(w)
	if err := addFolder(archive, path.Dir(core.CarriedFolder(stage.Name, 1))); err != nil {
		return err
	}
	query := store.AttemptQuery{Application: request.Application, After: stage.Offset, Last: stage.Offset + stage.Total, WithFiles: true}
	if request.Tasks == nil {
		return cmp.Or(e.packTasks(ctx, archive, request, query, stage, carried), archive.Close())
	}
	carried.ByTask = map[int][]api.Input{}
	for _, task := range request.Tasks {
		var own core.Carried
		query.After, query.Last = stage.Offset+task-1, stage.Offset+task
		if err := e.packTasks(ctx, archive, request, query, stage, &own); err != nil {
			return err
		}
		carried.ByTask[task] = own.Files
	}
	return archive.Close()
}

func (e *Engine) packTasks(ctx context.Context, archive *tar.Writer, request *core.Gathering, query store.AttemptQuery, stage core.Stage, carried *core.Carried) error {
	if stage.Reused > 0 {
		definition, err := e.definition(request.Definition)
		if err == nil {
			err = e.eachReused(definition, stage, query.After-stage.Offset+1, query.Last-stage.Offset, func(task *api.Task) error {
				return addResult(archive, core.CarriedFolder(stage.Name, task.Index), task.Files, carried)
			})
		}
		if err != nil {
			return err
		}
	}
	for attempt, err := range e.Store.Attempts(ctx, query) {
		if err == nil && attempt.Outcome == core.Succeeded && !stage.Outdated(attempt.Task-stage.Offset, attempt.Lease) {
			err = addResult(archive, core.CarriedFolder(stage.Name, attempt.Task-stage.Offset), attempt.Files, carried)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addResult(archive *tar.Writer, folder string, result []api.File, carried *core.Carried) error {
	const entrySize = 512 * units.Bytes(1)
	// A site could report any path, and these files are passed on to other sites.
	if err := tree.Check(result); err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	err := addFolder(archive, folder)
	for i := 0; err == nil && i < len(result); i++ {
		carried.Size += result[i].Size + entrySize
		err = addFile(archive, path.Join(folder, result[i].Path), result[i], carried)
	}
	return err
}

func addFolder(archive *tar.Writer, name string) error {
	return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
}

func addFile(archive *tar.Writer, name string, file api.File, carried *core.Carried) error {
	switch {
	case file.Link != "":
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: file.Link, Mode: 0o777})
	case file.Folder:
		return addFolder(archive, name)
	}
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
