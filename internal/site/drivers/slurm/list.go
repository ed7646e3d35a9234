package slurm

import (
	"context"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// List gives the state of these jobs with one squeue, which forgets a job some
// minutes after its end. It cancels any that waits on a limit that it can never meet.
func (d *Driver) List(ctx context.Context, jobs []agent.Job) ([]agent.JobStatus, error) {
	var stuck []string
	statuses, err := d.jobs.List(jobs, func(tags []string) (statuses []agent.JobStatus, err error) {
		output, err := batch.Run(ctx, "squeue", "--all", "--states=all", d.user, "--name="+strings.Join(tags, ","), "--format=%A|%j|%T|%N|%r")
		if err == nil {
			statuses, stuck, err = readJobs(output)
		}
		return statuses, err
	})
	var toCancel []string
	for _, id := range stuck {
		if d.jobs.Owns(id) {
			toCancel = append(toCancel, id)
		}
	}
	if err == nil && len(toCancel) > 0 {
		// If this fails, the next listing finds them again.
		_, _ = batch.Run(ctx, append([]string{"scancel", d.user, "--state=PENDING"}, toCancel...)...)
	}
	return statuses, err
}

// Cancel ends a job if it still has our name and account: a controller that has crashed reuses ids.
func (d *Driver) Cancel(ctx context.Context, job agent.JobStatus) error {
	if !batch.Named(job) {
		return nil
	}
	_, err := batch.Run(ctx, "scancel", d.user, "--name="+job.Tag, job.ID)
	if said := batch.AsFailure(err).Stderr; strings.Contains(said, "Invalid job id") || strings.Contains(said, "already completing or completed") {
		return nil
	}
	return err
}

// readJobs gives the jobs that squeue lists, and the ids of those that would wait for ever.
func readJobs(output string) (statuses []agent.JobStatus, stuck []string, err error) {
	rows, err := table(output, 5)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range rows {
		status := agent.JobStatus{ID: row[0], Tag: row[1]}
		if status.Nodes, err = hosts(row[3]); err != nil {
			return nil, nil, err
		}
		status.State, status.Reason = explain(row[2], row[4])
		if status.State == agent.JobQueued && brokenLimit(row[4]) != "" {
			stuck = append(stuck, status.ID)
		}
		statuses = append(statuses, status)
	}
	return statuses, stuck, nil
}
