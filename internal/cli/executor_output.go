package cli

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// peeksAtOnce leaves most of an account's sessions to its user.
const peeksAtOnce = 8

// peekTimeout keeps a site that is silent from holding up the news of the others.
const peekTimeout = 10 * time.Second

type runningTask struct {
	Number  int           `json:"number"`
	Runtime units.Seconds `json:"runtime_s"`
}

// taskOutput is all that a task has printed. While it runs it has no End, and only its stdout is given.
type taskOutput struct {
	Number int      `json:"number"`
	Stdout []byte   `json:"stdout,omitempty"`
	Stderr []byte   `json:"stderr,omitempty"`
	End    *taskEnd `json:"end,omitempty"`
}

type taskEnd struct {
	// Invalid says that the broker refused the task for what it asks.
	Invalid  bool   `json:"invalid,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// unfinished gives a copy of numbers.
func (e *executor) unfinished() map[int]int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.numbers)
}

// watched covers the tasks that have not ended, and those that will be added.
func (e *executor) watched() api.TaskWatch {
	e.mu.Lock()
	defer e.mu.Unlock()
	watch := api.TaskWatch{Watcher: e.watcher, Tasks: []api.TaskRange{{First: e.lastIndex + 1, Last: sweep.MaxTasks + 1}}}
	for index := range e.numbers {
		watch.Tasks = append(watch.Tasks, api.TaskRange{First: index, Last: index})
	}
	return watch
}

// forget gives the number of a task that has ended, or zero if somebody else added it.
func (e *executor) forget(index int) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	number := e.numbers[index]
	delete(e.numbers, index)
	e.lastIndex = max(e.lastIndex, index)
	return number
}

// passOnEnded waits for tasks to end. It fails once the application runs no more of them.
func (e *executor) passOnEnded(ctx context.Context) error {
	ended, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (api.EndedTasks, error) { return broker.WatchTasks(ctx, e.id, e.watched()) })
	if err != nil {
		return err
	}
	status := ended.Status
	e.tell(executorEvent{Status: &status})
	for _, task := range ended.Tasks {
		if number := e.forget(task.Index); number != 0 {
			output, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (*taskOutput, error) { return e.readOutput(ctx, broker, task) })
			if err != nil {
				return err
			}
			output.Number = number
			e.tell(executorEvent{Output: output})
		}
	}
	switch {
	case len(ended.Tasks) > 0 || !status.State.Ended():
		return nil
	case status.State != api.OutOfBudget:
		return &exitError{exitFailure, fmt.Errorf("application %s has ended (%s): %s", e.id, status.State, status.Reason)}
	case status.Tasks.Running > 0:
		return sleep(ctx, slowestPoll)
	}
	return &exitError{exitLimit, fmt.Errorf("application %s is out of budget: %s", e.id, status.Reason)}
}

func (e *executor) readOutput(ctx context.Context, broker *client.Client, task api.Task) (*taskOutput, error) {
	output := &taskOutput{End: &taskEnd{ExitCode: task.ExitCode, Reason: task.Reason}}
	if task.State == api.TaskCancelled {
		output.End.Reason = "its application was cancelled"
	}
	streams := map[string]*[]byte{"stdout": &output.Stdout, "stderr": &output.Stderr}
	for _, file := range task.Files {
		if stream := streams[file.Path]; stream != nil {
			var content bytes.Buffer
			if err := results.Copy(ctx, &content, broker, e.id, file); results.IsLoss(err) {
				output.End.Reason = err.Error()
			} else if err != nil {
				return nil, err
			} else {
				*stream = content.Bytes()
			}
		}
	}
	return output, nil
}

// passOnRunning tells, after a pause, which tasks are running, and what those that the program asked for have printed.
func (e *executor) passOnRunning(ctx context.Context) error {
	if err := sleep(ctx, slowestPoll/2); err != nil {
		return err
	}
	e.mu.Lock()
	numbers, peeks := maps.Clone(e.numbers), e.peeks
	e.peeks = map[int]bool{}
	e.mu.Unlock()
	if len(numbers) == 0 {
		return nil
	}
	var running []runningTask
	var toPeek []int
	query := api.TaskQuery{State: api.TaskRunning, Brief: true, Limit: tasksPerPage, After: slices.Min(slices.Collect(maps.Keys(numbers))) - 1}
	for more := true; more; more = query.After != 0 {
		page, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (api.TaskPage, error) { return broker.Tasks(ctx, e.id, query) })
		if err != nil {
			return err
		}
		for _, task := range page.Tasks {
			if number := numbers[task.Index]; number != 0 {
				running = append(running, runningTask{number, task.Runtime})
				if peeks[number] {
					toPeek = append(toPeek, task.Index)
				}
			}
		}
		query.After = page.Next
	}
	for some := range slices.Chunk(toPeek, peeksAtOnce) {
		var sessions sync.WaitGroup
		for _, index := range some {
			sessions.Go(func() { e.peek(ctx, index, numbers[index]) })
		}
		sessions.Wait()
	}
	e.tell(executorEvent{Running: running})
	return nil
}

// peek gives what it can get of a running task's stdout. The rest comes when the task ends.
func (e *executor) peek(ctx context.Context, index, number int) {
	ctx, cancel := context.WithTimeout(ctx, peekTimeout)
	defer cancel()
	session, err := e.kept.Client().OpenSession(ctx, e.id, index, api.SessionRequest{Output: &api.OutputRequest{}})
	if err == nil {
		defer session.Close()
		output := &taskOutput{Number: number}
		_, err = receiveStreams(ctx, session, func(frame api.Frame) error {
			if frame.Stream == api.Stdout {
				output.Stdout = append(output.Stdout, frame.Data...)
			}
			return nil
		})
		e.tell(executorEvent{Output: output})
	}
	e.log.Debug().Err(err).Int("task", index).Msg("read a running task's stdout")
}
