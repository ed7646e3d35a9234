package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

const (
	// followAfter is how long a task runs before its output is passed on as it comes. A shorter one needs no session.
	// Looks that bring no session grow as far apart as slowestFollow.
	followAfter, slowestFollow = time.Second, 5 * time.Second
	// stopTimeout is how long an exec that was stopped waits for its task's processes to end.
	stopTimeout = 10 * time.Second
)

// awaitTask passes on the output and the end of the one task of a watch. If it gives up, it cancels the task.
func (c *cli) awaitTask(ctx context.Context, id string, watch api.TaskWatch) error {
	index := watch.Tasks[0].First
	output := &outputFollower{cli: c, quiet: true, query: logQuery{id: id, taskSpan: taskSpan{after: index - 1, last: index}}}
	output.startAt(api.Offsets{})

	// The watch goes on beside the printing, as the task is cancelled without it.
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var end api.EndedTasks
	watched, started := make(chan error, 1), make(chan struct{})
	go func() {
		defer stop()
		var err error
		end, err = c.watchTask(watching, id, watch, sync.OnceFunc(func() { close(started) }))
		watched <- err
	}()
	printErr := output.followUntil(watching, started)
	stop()
	if err := cmp.Or(printErr, <-watched); err != nil || len(end.Tasks) == 0 {
		c.abandonTask(context.WithoutCancel(ctx), id, watch)
		return cmp.Or(err, c.whyStuck(end.Status))
	}
	task := end.Tasks[0]
	_, err := callWithRetry(ctx, c, func(broker *client.Client) (struct{}, error) { return struct{}{}, output.finish(ctx, broker, task) })
	return cmp.Or(err, taskError(task))
}

// watchTask returns when the task has ended, or its application cannot run it. It calls running whenever it sees the task run.
func (c *cli) watchTask(ctx context.Context, id string, watch api.TaskWatch, running func()) (api.EndedTasks, error) {
	for began, told := c.now(), ""; ; {
		end, err := callWithRetry(ctx, c, func(broker *client.Client) (api.EndedTasks, error) { return broker.WatchTasks(ctx, id, watch) })
		status := end.Status
		if err != nil || len(end.Tasks) > 0 || !c.isActive(status) {
			return end, err
		}
		if end.Running > 0 {
			running()
		}
		// Only a person is told: a program takes stderr for the task's.
		if status.State == api.Waiting && status.Reason != told && status.Reason != "" && c.now().Sub(began) > quietWait && isTerminal(c.Stderr) {
			told = status.Reason
			c.notef("Waiting: %s. Ctrl-C gives up.", told)
		}
	}
}

// abandonTask cancels a task, and waits until its processes have ended. Failing that, the broker notices that nobody watches it.
func (c *cli) abandonTask(ctx context.Context, id string, watch api.TaskWatch) {
	ctx, stop := context.WithTimeout(ctx, stopTimeout)
	defer stop()
	change, err := c.kept.Client().CancelTasks(ctx, id, strconv.Itoa(watch.Tasks[0].First))
	if err == nil && change.Stopping.Count > 0 {
		_, _ = c.watchTask(ctx, id, watch, func() {})
	}
}

// whyStuck gives the error of an exec whose application cannot run its task.
func (c *cli) whyStuck(status api.Status) error {
	switch {
	case status.State != api.OutOfBudget:
		return fmt.Errorf("application %s cannot run the task: %s", status.ID, status.Reason)
	case status.NeedsGrant || status.NeedsAllocation:
		return &exitError{exitLimit, fmt.Errorf("application %s is out of budget, so the task is cancelled: %s", status.ID, status.Reason)}
	}
	return &exitError{exitLimit, fmt.Errorf("application %s is out of budget, so the task is cancelled: %s\nRaise the budget, and run this again: %s",
		status.ID, status.Reason, c.commandLine(append([]string{"amend", status.ID}, flagsToGoOn(status)...)...))}
}

// followUntil prints a task's output as it comes, until ctx ends. It fails only if that cannot be written.
func (f *outputFollower) followUntil(ctx context.Context, started <-chan struct{}) error {
	for pause := followAfter; !f.settings.json && sleep(ctx, pause) == nil; pause = min(pause+pause/4, slowestFollow) {
		// What a session misses is in the stored result.
		if _, err := f.step(ctx, f.kept.Client()); errors.Is(err, syscall.EPIPE) {
			return err
		}
		// Hundreds of execs may wait at once, so one whose task has not started asks for nothing more.
		select {
		case <-started:
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
	return nil
}

// finish prints what has not been printed of a task that has ended.
func (f *outputFollower) finish(ctx context.Context, broker *client.Client, task api.Task) error {
	if f.settings.json {
		log, err := readLog(ctx, broker, f.query, task, nil)
		if err != nil {
			return err
		}
		log.noteLosses(&f.lost)
		return cmp.Or(f.printRawLog(log), f.lost.Err())
	}
	if task.Attempts <= f.stored {
		return f.lost.Err()
	}
	return cmp.Or(f.printRest(ctx, broker, task), f.lost.Err())
}
