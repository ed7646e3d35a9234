package client

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
)

// AddTasks adds tasks to an open application, and gives their indexes. The caller must then keep calling
// WatchTasks, or they are cancelled.
func (c *Client) AddTasks(ctx context.Context, id string, batch api.TaskBatch) (api.TaskRange, error) {
	return postRepeatable[api.TaskRange](ctx, c, applicationPath(id)+"/tasks", batch)
}

// WatchTasks gives those of some tasks of an open application that have ended. It waits a few seconds if none has.
func (c *Client) WatchTasks(ctx context.Context, id string, watch api.TaskWatch) (api.EndedTasks, error) {
	return postRepeatable[api.EndedTasks](ctx, c, applicationPath(id)+"/tasks/watch", watch)
}

// Close says that an open application gets no more tasks. It ends once those that it has have ended.
func (c *Client) Close(ctx context.Context, id string) (api.Status, error) {
	return postRepeatable[api.Status](ctx, c, applicationPath(id)+"/close", nil)
}
