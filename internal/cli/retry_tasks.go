package cli

import (
	"context"
	"errors"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

// errNotResumed ends a retry that has nothing to follow: another command runs the application, or none does.
var errNotResumed = errors.New("the application was not resumed")

// retryTasks runs some tasks again. It follows the application only if that was over.
func (c *cli) retryTasks(ctx context.Context, id string, names []string, out string, flags retryFlags) error {
	revision, err := flags.parse()
	if err != nil {
		return err
	}
	var change api.TaskChange
	err = c.continueRun(ctx, id, out, func(uncancelled context.Context, broker *client.Client, status api.Status, how api.Resumption) (_ api.Status, err error) {
		how.Revision = revision
		if how.Refreshed, err = c.inputsToRetry(ctx, broker, status, names, flags); err != nil {
			return status, err
		}
		if change, err = broker.RetryTasks(uncancelled, status.ID, api.TaskRetry{TaskList: api.TaskList{Tasks: names}, Resumption: how}); err != nil {
			return status, err
		}
		c.notef("%s", display.TaskRetry(change, status, flags.refreshInputs))
		if !change.Resumed {
			return status, errNotResumed
		}
		return change.Status, nil
	})
	if !errors.Is(err, errNotResumed) {
		return err
	}
	status, err := c.getStatus(ctx, id)
	if err != nil {
		return err
	}
	return c.answerStatus(status)
}
