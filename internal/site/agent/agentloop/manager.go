package agentloop

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// driverTimeout bounds a call to the driver, since a hung one would block all the others.
const driverTimeout = 2 * time.Minute

func (s *shell) describe(ctx context.Context) (agentcore.Event, error) {
	ctx, stop := context.WithTimeout(ctx, driverTimeout)
	defer stop()
	capacities, err := s.Driver.Describe(ctx)
	return agentcore.Described{Capacities: capacities}, err
}

func (s *shell) submit(ctx context.Context, job agentcore.Job) error {
	ctx, stop := context.WithTimeout(ctx, driverTimeout)
	defer stop()
	s.Log.Debug().Str("lease", string(job.Tag)).Str("cluster", job.Cluster).Msg("submitting a job")
	return s.Driver.Submit(ctx, s.driverJob(job))
}

func (s *shell) list(ctx context.Context, jobs []agentcore.Job) (agentcore.Event, error) {
	ctx, stop := context.WithTimeout(ctx, driverTimeout)
	defer stop()
	asked := make([]agent.Job, len(jobs))
	for i, job := range jobs {
		asked[i] = s.driverJob(job)
	}
	statuses, err := s.Driver.List(ctx, asked)
	return agentcore.Listed{Jobs: statuses}, err
}

func (s *shell) cancel(ctx context.Context, job agent.JobStatus) error {
	ctx, stop := context.WithTimeout(ctx, driverTimeout)
	defer stop()
	s.Log.Debug().Str("lease", job.Tag).Str("job", job.ID).Msg("cancelling a job")
	return s.Driver.Cancel(ctx, job)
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
		Command:   append([]string{s.Executable}, worker.Args(folder.Folder())...),
		Folder:    folder.Folder(),
		Output:    filepath.Join(folder.Folder(), outputName),
	}
}
