package cli

import (
	"context"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

// cancelTasks cancels some tasks, and waits for those that a worker has.
func (c *cli) cancelTasks(ctx context.Context, id string, names []string) error {
	// The broker stays open for the wait, as it may be the one that tells the sites.
	if err := c.keepOpen(ctx, false); err != nil {
		return err
	}
	change, err := callWithRetry(ctx, c, func(broker *client.Client) (api.TaskChange, error) { return broker.CancelTasks(ctx, id, names...) })
	if err != nil {
		return err
	}
	var awaited []api.Task
	for giveUp := c.now().Add(cancelTimeout); change.Stopping.Count > 0; {
		if awaited, err = c.getNamedTasks(ctx, id, change.Stopping.Names); err != nil {
			return err
		}
		if !slices.ContainsFunc(awaited, func(task api.Task) bool { return !hasFinished(task) }) || c.now().After(giveUp) {
			break
		}
		if err := sleep(ctx, quickestPoll); err != nil {
			return err
		}
	}
	c.notef("%s", display.Cancellation(change, awaited))
	status, err := c.getStatus(ctx, id)
	if err != nil {
		return err
	}
	return c.answerStatus(status)
}

func (c *cli) getNamedTasks(ctx context.Context, id, names string) (tasks []api.Task, _ error) {
	query := client.TaskQuery{Names: []string{names}, Limit: tasksPerPage, Brief: true}
	for page, err := range c.taskPages(ctx, id, query) {
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, page.Tasks...)
	}
	return tasks, nil
}
