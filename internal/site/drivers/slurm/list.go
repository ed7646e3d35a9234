package slurm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// List gives the state of these jobs with one squeue, which forgets a job some
// minutes after its end. It cancels any that waits on a limit that it can never meet.
func (d *Driver) List(ctx context.Context, jobs []agent.Job) ([]agent.JobStatus, error) {
	var stuck []string
	clusterOf := make(map[string]string, len(jobs))
	for _, job := range jobs {
		clusterOf[job.Tag] = job.Cluster
	}
	statuses, err := d.jobs.List(jobs, func(tags []string) (statuses []agent.JobStatus, err error) {
		statuses, stuck, err = d.squeue(ctx, clusterOf, tags...)
		if err == nil && !d.recalled && d.settings != nil && d.settings.accounting.inUse {
			d.recalled, statuses = true, append(statuses, d.recall(ctx, tags, statuses, clusterOf)...)
		}
		return statuses, err
	})
	stuck = slices.DeleteFunc(stuck, func(id string) bool { return !d.jobs.Owns(id) })
	if err == nil && len(stuck) > 0 {
		d.cancelStuck(ctx, stuck, statuses)
	}
	return statuses, err
}

// jobNames gives the names that the jobs of these tags have, alone or in an array.
func jobNames(tags []string) []string {
	return slices.Concat(tags, slices.Sorted(maps.Keys(batch.Indexes(tags))))
}

func (d *Driver) squeue(ctx context.Context, clusterOf map[string]string, tags ...string) (statuses []agent.JobStatus, stuck []string, err error) {
	output, err := batch.Run(ctx, "squeue", "--all", "--array", "--states=all", d.user, "--name="+strings.Join(jobNames(tags), ","),
		"--Format=JobArrayID:|,Name:|,State:|,NodeList:|,Reason:|,TimeUsed:|,QOS:|,tres-alloc:|")
	if err != nil {
		return nil, nil, err
	}
	return d.readJobs(output, clusterOf)
}

// cancelStuck cancels waiting jobs. With an element go all that wait in its array, which break the same limit.
func (d *Driver) cancelStuck(ctx context.Context, ids []string, statuses []agent.JobStatus) {
	if _, err := batch.Run(ctx, append([]string{"scancel", d.user, "--state=PENDING"}, ids...)...); err != nil {
		return // The next listing finds them again.
	}
	// Slurm keeps no record of an element that never started, so no later listing could say why it ended.
	for i, status := range statuses {
		if isElement(status.ID) && slices.Contains(ids, status.ID) {
			statuses[i].State = agent.JobEnded
		}
	}
}

// Cancel ends a job if it still has our name and account: a controller that has crashed reuses ids.
func (d *Driver) Cancel(ctx context.Context, job agent.JobStatus) error {
	if !batch.Named(job) {
		return nil
	}
	words := []string{"scancel", d.user, "--name=" + job.Tag, job.ID}
	if isElement(job.ID) {
		// With any filter, scancel would end all the elements that wait. So squeue checks the name and account.
		listed, _, err := d.squeue(ctx, nil, job.Tag)
		if !slices.ContainsFunc(listed, func(other agent.JobStatus) bool { return other.ID == job.ID && other.Tag == job.Tag }) {
			return err
		}
		words = []string{"scancel", job.ID}
	}
	_, err := batch.Run(ctx, words...)
	if said := batch.AsFailure(err).Stderr; strings.Contains(said, "Invalid job id") || strings.Contains(said, "already completing or completed") {
		return nil
	}
	return err
}

func isElement(id string) bool { return strings.Contains(id, "_") }

// tagOf gives the tag of the job with this id and name.
func tagOf(id, name string) string {
	if _, index, inArray := strings.Cut(id, "_"); inArray {
		return batch.Element{Array: name, Index: count(index)}.Tag()
	}
	return name
}

// readJobs gives the jobs that squeue lists, and the ids of those that would wait for ever.
func (d *Driver) readJobs(output string, clusterOf map[string]string) (statuses []agent.JobStatus, stuck []string, err error) {
	rows, err := table(output, 5)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range rows {
		status := agent.JobStatus{ID: row[0], Tag: tagOf(row[0], row[1])}
		if status.Nodes, err = hosts(row[3]); err != nil {
			return nil, nil, err
		}
		// sacct says "CANCELLED by 1000".
		state, _, _ := strings.Cut(row[2], " ")
		rest := strings.Split(row[4], "|")
		status.State, status.Reason = explain(state, rest[0])
		status.Suspended, status.Usage = state == "SUSPENDED", d.readUsage(status, clusterOf[status.Tag], rest[1:])
		if status.State == agent.JobQueued && brokenLimit(rest[0]) != "" {
			stuck = append(stuck, status.ID)
		}
		statuses = append(statuses, status)
	}
	return statuses, stuck, nil
}
