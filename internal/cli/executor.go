package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// executorCommand is the Python executor's link to the broker, and exists only for a command that is attached. It
// opens an application, adds the tasks that come on stdin, and writes an executorEvent on each line of stdout.
func (c *cli) executorCommand() *cobra.Command {
	var args applicationArgs
	cmd := &cobra.Command{
		Use:    "executor APP",
		Hidden: true,
		RunE:   c.action(func(ctx context.Context, _ []string) error { return c.runExecutor(ctx, args) }),
	}
	args.addTo(cmd)
	return cmd
}

// executorMessage is what the program asks for. One of its fields is set. The program numbers its tasks itself, from 1.
type executorMessage struct {
	Add    *executorTask `json:"add"`
	Cancel int           `json:"cancel"`
	// Peek asks for the stdout of a task that is running.
	Peek int `json:"peek"`
	// Close says that the program wants nothing more of any task.
	Close bool `json:"close"`
}

// executorEvent is what the program is told. One of its fields is set.
type executorEvent struct {
	// Status comes first and last, and now and then between.
	Status  *api.Status   `json:"status,omitempty"`
	Running []runningTask `json:"running,omitempty"`
	Output  *taskOutput   `json:"output,omitempty"`
}

// executor passes tasks from a program to an open application, and their output back.
type executor struct {
	*cli
	id, watcher string
	// files has what the program has sent, by name.
	files map[string]api.Input

	writing sync.Mutex

	// mu is held while a task is added, so that its index is known before its end is handled.
	mu sync.Mutex
	// numbers gives the program's number of each task that has not ended, by index.
	numbers map[int]int
	// lastIndex is the highest that has been seen.
	lastIndex int
	// peeks has the numbers of the tasks whose stdout has been asked for.
	peeks map[int]bool
}

var errExecutorClosed = errors.New("closed")

func (c *cli) runExecutor(ctx context.Context, args applicationArgs) error {
	request, err := c.loadRequest(ctx, args, application.Options{})
	if err != nil {
		return err
	}
	app := &request.submission.Application
	app.Open, app.Command = true, nil
	// The broker must outlive the program, to settle the leases.
	uncancelled := context.WithoutCancel(ctx)
	if err := c.keepOpen(uncancelled, true); err != nil {
		return err
	}
	request.submission.Key = rand.Text()
	status, err := c.attachGridAndSend(ctx, request)
	if err != nil {
		return err
	}
	e := &executor{cli: c, id: status.ID, watcher: rand.Text(), files: map[string]api.Input{}, numbers: map[int]int{}, peeks: map[int]bool{}}
	e.tell(executorEvent{Status: &status})
	cause := e.relay(ctx)
	status, err = e.end(uncancelled, cause)
	if err == nil {
		e.tell(executorEvent{Status: &status})
	}
	if errors.Is(cause, errExecutorClosed) || isCancellation(cause) {
		return err
	}
	return errors.Join(cause, err)
}

// relay works until the program or the application has ended, and says why.
func (e *executor) relay(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var loops sync.WaitGroup
	for _, step := range []func(context.Context) error{e.takeMessage, e.passOnEnded, e.passOnRunning} {
		loops.Go(func() {
			for ctx.Err() == nil {
				if err := step(ctx); err != nil {
					stop(err)
				}
			}
		})
	}
	loops.Wait()
	return context.Cause(ctx)
}

// end leaves no task running, and waits for the bill.
func (e *executor) end(ctx context.Context, cause error) (api.Status, error) {
	if isUnavailable(cause) {
		return api.Status{}, fmt.Errorf("the broker cancels the tasks of application %s, as nothing waits for them", e.id)
	}
	end := (*client.Client).Cancel
	// An application that has ended by itself keeps the state that says why.
	if _, ended := errors.AsType[*exitError](cause); ended || errors.Is(cause, errExecutorClosed) {
		end = (*client.Client).Close
	}
	if _, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (api.Status, error) { return end(broker, ctx, e.id) }); err != nil {
		return api.Status{}, err
	}
	// A later amendment must not pay for tasks whose results nobody would read.
	if err := e.cancelIndexes(ctx, slices.Collect(maps.Keys(e.unfinished()))...); err != nil {
		e.log.Debug().Err(err).Msg("the broker is left to notice that nothing waits for the tasks")
	}
	return e.awaitRest(ctx, e.id)
}

func (e *executor) tell(event executorEvent) {
	e.writing.Lock()
	defer e.writing.Unlock()
	_ = json.NewEncoder(e.Stdout).Encode(event) // It fails only if the program has gone, which ends the context.
}
