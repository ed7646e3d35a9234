package client

import (
	"context"
	"fmt"
	"net/url"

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

// Attempts lists the latest attempts at a task that have ended. Tasks count from 1 through all the stages.
func (c *Client) Attempts(ctx context.Context, id string, task int) ([]api.Attempt, error) {
	list, err := get[api.AttemptList](ctx, c, fmt.Sprint(applicationPath(id), "/tasks/", task, "/attempts"))
	return list.Attempts, err
}

// Values gives up to 8 columns of the tasks that are done, from after a task on. It is far quicker than Tasks.
func (c *Client) Values(ctx context.Context, id string, after int, columns ...api.Column) (api.ValuePage, error) {
	query := url.Values{}
	setNumber(query, "after", after)
	for _, column := range columns {
		query.Add("column", string(column))
	}
	return get[api.ValuePage](ctx, c, withQuery(applicationPath(id)+"/values", query))
}
