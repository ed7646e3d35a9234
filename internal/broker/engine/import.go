package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
)

// ImportJobs adds past jobs to the history. A job that names no account goes to the given account.
func (e *Engine) ImportJobs(ctx context.Context, account market.Account, request api.PastJobs) (api.Imported, error) {
	if len(request.Jobs) > api.MaxPastJobs {
		return api.Imported{}, &api.Error{Code: api.CodeTooLarge, Message: fmt.Sprintf("a request imports at most %d jobs", api.MaxPastJobs)}
	}
	if err := sites.CheckName(request.Site); err != nil {
		return api.Imported{}, invalid(fmt.Errorf("site: %w", err))
	}
	jobs := make([]core.PastJob, len(request.Jobs))
	for i, job := range request.Jobs {
		job.Account = cmp.Or(job.Account, string(account))
		if err := checkPastJob(job); err != nil {
			return api.Imported{}, invalid(fmt.Errorf("job %d: %w", i+1, err))
		}
		jobs[i].SimilarJob = api.SimilarJob{Site: request.Site, PastJob: job}
	}
	if err := e.claimRecords(ctx, account, jobs); err != nil {
		return api.Imported{}, err
	}
	defer e.predictors.forget(request.Site)
	added, err := e.Store.AddJobs(ctx, jobs)
	return api.Imported{Added: added, Known: len(jobs) - added}, err
}

func checkPastJob(job api.PastJob) error {
	switch {
	case job.Runtime <= 0 || job.Submit.IsZero():
		return errors.New("it needs a time of submission, and a runtime above zero")
	case job.Cores < 0 || job.Request < 0:
		return errors.New("its cores and its request cannot be negative")
	case len(job.Program) > api.MaxJobName || len(job.Queue) > api.MaxJobName:
		return fmt.Errorf("the name of its program or its queue is longer than the limit of %d bytes", api.MaxJobName)
	}
	return sites.CheckName(job.Account)
}
