package cli

import (
	"context"
	"maps"
	"path/filepath"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/internal/transport/reuse"
)

// destination is the --out folder of a new application, which may hold the results of an earlier one.
type destination struct {
	path  string
	rerun reuse.Rerun
	memo  checksum.Memo
	// reservation is nil for a quote beside a run. Any other quote has it only while it catches up.
	reservation *results.Reservation
	// earlier is open from the plan until the submission.
	earlier *results.Earlier
	// plan is nil if the folder holds no results.
	plan *reuse.Plan
	// replaced is the unfinished application, if any, that the new one is to take the folder from.
	replaced string
}

// loadRequestInto is loadRequest for an application whose results go to out, if that is set. The caller must close the request.
func (c *cli) loadRequestInto(ctx context.Context, args applicationArgs, out string, submitting bool) (*request, error) {
	if out == "" {
		if len(args.rerun) > 0 {
			return nil, usagef("--rerun needs --out, with the folder that holds the earlier results; without one every task runs")
		}
		return c.loadRequest(ctx, args, application.Options{Memo: checksum.Memo{}, Results: resultsIn("")})
	}
	path, err := filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	to := &destination{path: path, memo: results.ReadMemo(path)}
	r, err := c.loadRequest(ctx, args, application.Options{Memo: to.memo, Results: resultsIn(path)})
	if err != nil {
		return nil, err
	}
	if to.rerun, err = reuse.ParseRerun(&r.submission.Application, args.rerun); err != nil {
		return nil, usagef("--rerun: %w", err)
	}
	marker, err := results.ReadMarker(path)
	if err != nil || !submitting && marker.ID == "" && marker.Next == "" {
		return r, err
	}
	if err := results.CheckWritable(path); err != nil {
		return nil, err
	}
	r.submission.Out, r.to = path, to
	return r, nil
}

func resultsIn(folder string) application.OwnResults {
	return application.OwnResults{Folder: folder, Names: results.Names(), IsEarlier: results.IsDefaultFolder}
}

// close lets go of the request's folder.
func (r *request) close() {
	if r.to != nil {
		r.to.closeEarlier()
		r.to.release()
	}
}

func (d *destination) release() {
	if d.reservation != nil {
		d.reservation.Release()
		d.reservation = nil
	}
}

func (d *destination) closeEarlier() {
	if d.earlier != nil {
		d.earlier.Close()
		d.earlier = nil
	}
}

// planReuse finds the tasks whose results are in the request's folder, and lists them in its application.
// With submitting, it keeps other runs out of that folder.
func (c *cli) planReuse(ctx context.Context, r *request, submitting bool) error {
	if r.to == nil {
		return nil
	}
	if !submitting {
		r.to.reservation, _ = results.Reserve(r.to.path)
	} else if err := c.reserveFolder(ctx, r.to); err != nil {
		return err
	}
	marker, err := c.catchUp(ctx, r, submitting)
	if err != nil {
		return err
	}
	if !submitting {
		r.to.release()
	}
	if r.to.earlier, err = results.OpenEarlier(ctx, r.to.path); err != nil || marker.ID == "" {
		return err
	}
	app := &r.submission.Application
	r.to.plan, err = callWithRetry(ctx, c, func(broker *client.Client) (*reuse.Plan, error) {
		return reuse.NewPlan(ctx, broker, r.to.earlier, reuse.Request{Application: app, Sources: r.sources, Rerun: r.to.rerun})
	})
	if err == nil {
		app.Reused = r.to.plan.Batches()
	}
	return err
}

// explainReuse adds to a quote what only the results folder can tell.
func (r *request) explainReuse(quote *api.Quote) {
	if r.to != nil && r.to.plan != nil {
		r.to.plan.Explain(quote)
	}
}

func (r *request) reusesAll() bool { return r.to != nil && r.to.plan != nil && !r.to.plan.RunsAny() }

// upload sends all that the submission needs, and tells the folder that it is coming.
func (r *request) upload(ctx context.Context, broker *client.Client) (err error) {
	app, needed := &r.submission.Application, map[string]string{}
	for input := range application.NeededInputs(app) {
		if path, isFile := r.sources[input.Checksum]; isFile {
			needed[input.Checksum] = path
		}
	}
	if err := broker.Upload(ctx, needed); err != nil || r.to == nil || r.to.earlier == nil {
		return err
	}
	if r.to.plan != nil {
		if app.Reused, err = r.to.plan.Send(ctx, broker); err != nil {
			return err
		}
	}
	maps.DeleteFunc(r.to.memo, func(_ string, known checksum.Remembered) bool { return r.sources[known.Checksum] == "" })
	if err := r.to.earlier.SaveMemo(r.to.memo); err != nil {
		return err
	}
	return r.to.earlier.Announce(r.submission.Key)
}

// takeFolder gives the request's folder to the application that has just been submitted. That is under way by now,
// so a failure is only told. The fetch at its end meets it again.
func (c *cli) takeFolder(uncancelled context.Context, r *request, status api.Status) {
	if r.to == nil || r.to.earlier == nil {
		return
	}
	var err error
	if r.to.plan != nil {
		err = r.to.plan.Withdraw()
	}
	r.to.closeEarlier()
	r.to.plan = nil
	if err == nil {
		err = results.Claim(r.to.path, status)
	}
	if err == nil && r.to.replaced != "" {
		_, err = c.cancelReplaced(uncancelled, r.to.replaced)
	}
	if err != nil {
		c.notef("warning: taking over %s: %v", shortPath(r.to.path), err)
	}
}
