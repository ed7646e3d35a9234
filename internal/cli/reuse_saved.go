package cli

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/internal/transport/reuse"
)

// protectCheckpoints refuses a run that would start unchanged tasks anew, while the folder's last application could go on
// from their checkpoints. Those may hold days of paid work. A quote is only told.
func (c *cli) protectCheckpoints(ctx context.Context, r *request, last api.Status, submitting bool) error {
	if last.Tasks.Checkpointed == 0 || !last.Paused && last.State != api.OutOfBudget {
		return nil
	}
	saved := map[string]bool{}
	for page, err := range c.taskPages(ctx, last.ID, api.TaskQuery{Brief: true}) {
		if err != nil {
			return err
		}
		for _, task := range page.Tasks {
			if task.Checkpoint != nil && task.State != api.TaskFailed {
				saved[task.Identity] = true
			}
		}
	}
	count := reuse.StartedAnew(&r.submission.Application, r.to.rerun, saved)
	if count == 0 {
		return nil
	}
	resume := []string{"resume", last.ID}
	if last.State == api.OutOfBudget {
		resume = append(resume, "--budget", "N")
	}
	refusal := usagef("application %s has checkpoints of %s, which a new run into %s would start anew. `%s` goes on from them; after that, run what is new. To give up that work, first `%s`",
		last.ID, wording.Count(count, "unchanged task"), shortPath(r.to.path), c.commandLine(resume...), c.commandLine("cancel", last.ID))
	if submitting {
		return refusal
	}
	c.notef("warning: %v", refusal)
	return nil
}
