package oar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// List gives the state of these jobs with one oarstat. A job that OAR itself
// submits again, after a failed launch, keeps its name and so is listed too.
func (d *Driver) List(ctx context.Context, jobs []agent.Job) ([]agent.JobStatus, error) {
	return d.jobs.List(jobs, func(tags []string) ([]agent.JobStatus, error) {
		if err := d.identify(ctx); err != nil {
			return nil, err
		}
		words := []string{"oarstat", "-J", "-f", "--sql", d.ours(tags...)}
		if d.oar3 { // It leaves out finished jobs unless it is given a span of time.
			words = append(words, "--gantt", "2000-01-01 00:00:00,2037-12-31 00:00:00")
		}
		output, err := batch.Run(ctx, words...)
		if err != nil {
			return nil, err
		}
		// OAR forgets no job, so this is a complaint, and not a banner above an empty list.
		if document(output) == "" && strings.TrimSpace(output) != "" && slices.ContainsFunc(tags, d.jobs.Knows) {
			return nil, fmt.Errorf("oarstat printed no list of jobs, but %.80q", output)
		}
		found, err := readJobs(output)
		statuses := make([]agent.JobStatus, len(found))
		for i, j := range found {
			statuses[i] = agent.JobStatus{Tag: j.tag(), ID: j.id, Nodes: j.Hosts, Reserved: j.State == "Waiting" && j.Reservation == "Scheduled"}
			statuses[i].Suspended = j.State == "Suspended" || j.State == "Resuming"
			statuses[i].State, statuses[i].Reason = j.explain(d.user)
		}
		return statuses, err
	})
}

// Cancel asks OAR to end a job, if it has our name and account.
func (d *Driver) Cancel(ctx context.Context, job agent.JobStatus) error {
	const alreadyAsked = 6
	if !batch.Named(job) {
		return nil
	}
	if err := d.identify(ctx); err != nil {
		return err
	}
	_, err := batch.Run(ctx, "oardel", "--sql", "job_id = "+job.ID+" AND "+d.ours(job.Tag)+" AND state NOT IN ('Terminated', 'Error')")
	if batch.AsFailure(err).Status == alreadyAsked {
		return nil
	}
	return err
}
