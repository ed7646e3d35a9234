package agentloop

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// driverTimeout bounds a call to the driver, since a hung one would block all the others.
const driverTimeout = 2 * time.Minute

func (s *shell) driverContext(ctx context.Context) (_ context.Context, stop func()) {
	return batch.WithSpacing(ctx, s.Site.Poll.Duration(), driverTimeout)
}

func (s *shell) describe(ctx context.Context) (agentcore.Event, error) {
	ctx, stop := s.driverContext(ctx)
	defer stop()
	capacities, err := s.Driver.Describe(ctx)
	return agentcore.Described{Capacities: capacities}, err
}

func (s *shell) submit(ctx context.Context, job agentcore.Job) error {
	ctx, stop := s.driverContext(ctx)
	defer stop()
	s.Log.Debug().Str("lease", string(job.Tag)).Str("cluster", job.Cluster).Msg("submitting a job")
	return s.Driver.Submit(ctx, s.driverJob(job))
}

func (s *shell) submitArray(ctx context.Context, jobs []agentcore.Job) agentcore.Event {
	ctx, stop := s.driverContext(ctx)
	defer stop()
	tried, err := s.Driver.(agent.ArrayDriver).SubmitArray(ctx, s.driverJobs(jobs))
	s.Log.Debug().Str("lease", string(jobs[0].Tag)).Str("cluster", jobs[0].Cluster).Int("jobs", tried).Msg("submitted a job array")
	return agentcore.ArraySubmitted{Jobs: jobs, Tried: tried, Err: err}
}

func (s *shell) list(ctx context.Context, jobs []agentcore.Job) (agentcore.Event, error) {
	ctx, stop := s.driverContext(ctx)
	defer stop()
	statuses, err := s.Driver.List(ctx, s.driverJobs(jobs))
	return agentcore.Listed{Jobs: statuses}, err
}

func (s *shell) cancel(ctx context.Context, job agent.JobStatus) error {
	ctx, stop := s.driverContext(ctx)
	defer stop()
	s.Log.Debug().Str("lease", job.Tag).Str("job", job.ID).Msg("cancelling a job")
	return s.Driver.Cancel(ctx, job)
}

func (s *shell) driverJobs(jobs []agentcore.Job) []agent.Job {
	all := make([]agent.Job, len(jobs))
	for i, job := range jobs {
		all[i] = s.driverJob(job)
	}
	return all
}

func (s *shell) driverJob(job agentcore.Job) agent.Job {
	folder := s.folders.of(job.Tag)
	if folder == nil {
		return agent.Job{Tag: string(job.Tag)}
	}
	return agent.Job{
		Tag:       string(job.Tag),
		Cluster:   job.Cluster,
		Resources: job.Resources,
		Nodes:     job.Nodes,
		IdleCores: job.IdleCores,
		Threshold: job.Threshold,
		Exclusive: job.Exclusive,
		Walltime:  job.Walltime,
		Class:     job.Class,
		Start:     job.Start,
		Notice:    job.Notice,
		Command:   append([]string{s.Executable}, worker.Args(folder.Folder())...),
		Folder:    folder.Folder(),
		Output:    filepath.Join(folder.Folder(), outputName),
	}
}
