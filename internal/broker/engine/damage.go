package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// explainLoss turns the error of a damaged or missing file into a message that names the file and the remedy.
// It returns any other error unchanged.
func explainLoss(err error, what, remedy string) error {
	if !files.Lost(err) {
		return err
	}
	state := "damaged in"
	if errors.Is(err, fs.ErrNotExist) {
		state = "missing from"
	}
	return &api.Error{Code: api.CodeDamaged, Message: fmt.Sprintf("%s is %s the broker's state folder; %s", what, state, remedy)}
}

// openInput opens a file that a lease needs. If an archive of a stage's results is lost, it is built again.
// A task whose checkpoint is lost starts anew. If any other file is lost, the application is stopped.
func (e *Engine) openInput(ctx context.Context, site core.SiteID, source core.InputSource, checksum string) (*files.File, error) {
	id := source.Application
	open := func(checksum string) (*files.File, error) {
		return e.firstSends.open(send{site, e.Files.Inputs(string(source.Account)), checksum})
	}
	remedy := fmt.Sprintf("`gridbroker retry %s --refresh-inputs` sends it again", id)
	if source.Carried {
		open = func(checksum string) (*files.File, error) { return e.openOutput(id, source.Account, checksum) }
		remedy = fmt.Sprintf("`gridbroker retry %s` makes it again", id)
	}
	file, err := open(checksum)
	if files.Lost(err) && source.Gathering != nil {
		e.Log.Warn().Err(err).Stringer("application", id).Str("checksum", checksum).Msg("a stage's archive is made anew")
		if _, err := e.gather(ctx, source.Gathering); err != nil {
			return nil, err
		}
		file, err = open(checksum)
	}
	if !files.Lost(err) {
		return file, err
	}
	if source.Checkpoint {
		e.Log.Error().Err(err).Stringer("application", id).Str("checksum", checksum).Msg("a checkpoint is lost")
		return nil, errors.Join(explainLoss(err, "a checkpoint", "its task starts anew"), e.do(ctx, func(c *core.Core, _ time.Time) error {
			c.LoseCheckpoint(id, checksum)
			return nil
		}))
	}
	err = explainLoss(err, fmt.Sprintf("the input %q", source.Path), remedy)
	e.Log.Error().Err(err).Stringer("application", id).Str("checksum", checksum).Msg("an application is stopped")
	return nil, errors.Join(err, e.do(ctx, func(c *core.Core, now time.Time) error {
		c.Damaged(now, id, err.Error())
		return nil
	}))
}

// Output opens a large file that a task of an application left.
func (e *Engine) Output(app core.Application, checksum string) (*files.File, error) {
	file, err := e.openOutput(app.ID, app.Account, checksum)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && app.Cleaned:
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("application %s has been cleaned, so its large files are gone", app.ID)}
	case missing && app.ReusesAny():
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf(
			"application %s has no file %s; a reused task's is in the results folder, and `gridbroker retry %[1]s` makes any other again", app.ID, checksum)}
	case missing:
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf(
			"application %s has no file %s; if a task left it, `gridbroker retry %[1]s` makes it again", app.ID, checksum)}
	}
	return file, explainLoss(err, "the file", fmt.Sprintf("`gridbroker retry %s` makes it again", app.ID))
}

// lostResults finds the successful attempts that have a damaged or missing large file. After files.CheckTime
// it stops reading files, and then finds only wrong sizes and damage that is already known.
func (e *Engine) lostResults(ctx context.Context, id core.ApplicationID) (found []core.LostResult, _ error) {
	app, err := e.Record(ctx, id)
	if err != nil || app.Cleaned {
		return nil, err
	}
	// The rows are read first, so that no query stays open while files are checked.
	var successes []core.Attempt
	for attempt, err := range e.Store.Attempts(ctx, store.AttemptQuery{Application: id, Last: app.Total, WithFiles: true}) {
		if err != nil {
			return nil, err
		}
		stage := app.Stages[app.StageOf(attempt.Task)]
		if attempt.Outcome != core.Succeeded || stage.Outdated(attempt.Task-stage.Offset, attempt.Lease) {
			continue
		}
		var large []api.File
		for _, file := range attempt.Files {
			// Nothing reads the discarded outputs of an application that is done.
			unread := stage.Discard && app.Outcome == api.Done && file.Path != "stdout" && file.Path != "stderr"
			if file.Checksum != "" && !unread {
				large = append(large, api.File{Size: file.Size, Checksum: file.Checksum})
			}
		}
		if len(large) > 0 {
			successes = append(successes, core.Attempt{Task: attempt.Task, Lease: attempt.Lease, Files: large})
		}
	}
	bucket, until := e.Files.Outputs(id.String()), time.Now().Add(files.CheckTime)
	isLostFrom := func(bucket files.Bucket) func(api.File) bool {
		return func(file api.File) bool {
			size, err := bucket.Check(file.Checksum, until)
			return files.Lost(err) || err == nil && size != file.Size
		}
	}
	if found, err = e.lostReused(app, isLostFrom(e.Files.Inputs(string(app.Account)))); err != nil {
		return nil, err
	}
	for _, attempt := range successes {
		if slices.ContainsFunc(attempt.Files, isLostFrom(bucket)) {
			found = append(found, core.LostResult{Task: attempt.Task, Lease: attempt.Lease})
		}
	}
	return found, nil
}
