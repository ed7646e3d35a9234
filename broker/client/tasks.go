package client

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
)

// CancelTasks makes some tasks fail, and leaves the others to go on. Name them as in "3", "3,7-9" or "STAGE/3".
// Those that a worker has are still stopping when it returns.
func (c *Client) CancelTasks(ctx context.Context, id string, tasks ...string) (api.TaskChange, error) {
	return post[api.TaskChange](ctx, c, applicationPath(id)+"/tasks/cancel", api.TaskList{Tasks: tasks})
}

// RetryTasks runs some failed or cancelled tasks again, also while their application runs.
func (c *Client) RetryTasks(ctx context.Context, id string, retry api.TaskRetry) (api.TaskChange, error) {
	return post[api.TaskChange](ctx, c, applicationPath(id)+"/tasks/retry", retry)
}
