package batch

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/sites/agent"
)

var (
	// tagForm is safe in SQL, in a list with commas, and as either manager's job name.
	tagForm = lazy.Regexp(`^[a-z0-9][a-z0-9-]{0,99}$`)
	// idForm has a second part for an element of a Slurm array.
	idForm = lazy.Regexp(`^[0-9]+(_[0-9]+)?$`)
)

// Jobs remembers which of the manager's jobs are ours. Each listing renews it, so
// nothing need outlast the agent. The zero value is ready.
type Jobs struct {
	// tags gives the tag of each id.
	tags map[string]string
	// hung holds, by tag, the submissions that we gave up waiting for.
	hung map[string]*call
}

// Refuse gives the error for a job that is certainly not queued.
func Refuse(reason error) error { return fmt.Errorf("%w: %w", agent.ErrRefused, reason) }

// Submit runs a submit command, from whose stdout readIDs takes the ids of these jobs, in order. Any before them come from a banner.
func (j *Jobs) Submit(ctx context.Context, jobs []agent.Job, command Command, readIDs func(stdout string) []string) error {
	for _, job := range jobs {
		if !tagForm().MatchString(job.Tag) {
			return Refuse(fmt.Errorf("%q cannot be the name of a job", job.Tag))
		}
	}
	if j.tags == nil {
		j.tags = map[string]string{}
	}
	if j.hung == nil {
		j.hung = map[string]*call{}
	}
	submission, err := start(ctx, command)
	if err != nil {
		return Refuse(err)
	}
	output, err := submission.wait(ctx)
	if submission.running() {
		for _, job := range jobs {
			j.hung[job.Tag] = submission
		}
	}
	if err != nil {
		return markIfTemporary(err)
	}
	ids := readIDs(output)
	if len(ids) < len(jobs) {
		return fmt.Errorf("%s printed no job id", submission.program)
	}
	for i, id := range ids[len(ids)-len(jobs):] {
		j.tags[id] = jobs[i].Tag
	}
	return nil
}

// List gives what query finds of these jobs. It gets their tags, and is not called for none.
func (j *Jobs) List(jobs []agent.Job, query func(tags []string) ([]agent.JobStatus, error)) ([]agent.JobStatus, error) {
	var tags []string
	for _, job := range jobs {
		if tagForm().MatchString(job.Tag) {
			tags = append(tags, job.Tag)
		}
	}
	if len(tags) == 0 {
		return nil, nil
	}
	// This comes first: a submission that ends during the query may be missing from it.
	maps.DeleteFunc(j.hung, func(_ string, submission *call) bool { return !submission.running() })
	statuses, err := query(tags)
	if err != nil {
		return nil, err
	}
	// Both managers match names whatever their case.
	statuses = slices.DeleteFunc(statuses, func(status agent.JobStatus) bool {
		return !Named(status) || !slices.Contains(tags, status.Tag)
	})
	j.tags = map[string]string{}
	for _, status := range statuses {
		j.tags[status.ID] = status.Tag
	}
	for _, tag := range tags {
		if submission := j.hung[tag]; submission != nil && !j.Knows(tag) {
			statuses = append(statuses, agent.JobStatus{
				Tag: tag, State: agent.JobUnknown, Reason: submission.program + " hangs, and may yet queue it",
			})
		}
	}
	return statuses, nil
}

// Owns reports whether the job with this id is ours.
func (j *Jobs) Owns(id string) bool { return j.tags[id] != "" }

// IDs gives the ids of our jobs.
func (j *Jobs) IDs() []string { return slices.Sorted(maps.Keys(j.tags)) }

// Knows reports whether a job with this tag has been acknowledged or listed.
func (j *Jobs) Knows(tag string) bool {
	for _, known := range j.tags {
		if known == tag {
			return true
		}
	}
	return false
}

// Named reports whether a status has a tag and an id that the manager could know.
func Named(job agent.JobStatus) bool {
	return tagForm().MatchString(job.Tag) && idForm().MatchString(job.ID)
}
