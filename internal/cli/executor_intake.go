package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/units"
)

// executorTask is a task as the program describes it.
type executorTask struct {
	Number  int      `json:"number"`
	Command []string `json:"command"`
	Stdin   []byte   `json:"stdin"`
	// Files names its inputs. NewFiles has the content of those that no earlier task had.
	Files    []string          `json:"files"`
	NewFiles map[string][]byte `json:"new_files"`
	Cores    int               `json:"cores"`
	GPUs     int               `json:"gpus"`
	// Memory is written as in an application file.
	Memory string `json:"memory"`
}

// takeMessage carries out the program's next message.
func (e *executor) takeMessage(ctx context.Context) error {
	var message executorMessage
	if err := e.parent.receive(ctx, &message); err != nil {
		return err
	}
	switch {
	case message.Add != nil:
		for name, content := range message.Add.NewFiles {
			if err := e.upload(ctx, name, content); err != nil {
				return err
			}
		}
		err := e.add(ctx, *message.Add)
		if ExitCode(err) == exitUsage {
			// If the application has ended meanwhile, the task fails as the others do. Nothing was wrong with it.
			end := &taskEnd{Invalid: !isConflict(err), Reason: err.Error()}
			e.tell(executorEvent{Output: &taskOutput{Number: message.Add.Number, End: end}})
			return nil
		}
		return err
	case message.Cancel != 0:
		return e.cancelTask(ctx, message.Cancel)
	case message.Close:
		return errExecutorClosed
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.peeks[message.Peek] = true
	return nil
}

func (e *executor) upload(ctx context.Context, name string, content []byte) error {
	file, err := os.CreateTemp("", "gridbroker-call-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	input := api.Input{Path: name, Mode: 0o444, Size: units.Bytes(len(content)), Checksum: checksum.Of(content)}
	e.files[name], err = callWithRetry(ctx, e.cli, func(broker *client.Client) (api.Input, error) {
		return input, broker.Upload(ctx, map[string]string{input.Checksum: file.Name()})
	})
	return err
}

func (e *executor) add(ctx context.Context, described executorTask) (err error) {
	task := api.NewTask{Command: described.Command, Stdin: described.Stdin, Cores: described.Cores, GPUs: described.GPUs}
	if described.Memory != "" {
		if task.Memory, err = units.ParseBytes(described.Memory); err != nil {
			return badInput(fmt.Errorf("memory: %w", err))
		}
	}
	for _, name := range described.Files {
		task.Inputs = append(task.Inputs, e.files[name])
	}
	batch := api.TaskBatch{Key: rand.Text(), Watcher: e.watcher, Tasks: []api.NewTask{task}}
	e.mu.Lock()
	defer e.mu.Unlock()
	added, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (api.TaskRange, error) { return broker.AddTasks(ctx, e.id, batch) })
	if err == nil {
		e.numbers[added.First], e.lastIndex = described.Number, max(e.lastIndex, added.First)
	}
	return err
}

// cancelTask does nothing to a task that has ended.
func (e *executor) cancelTask(ctx context.Context, number int) error {
	for index, known := range e.unfinished() {
		if known == number {
			return e.cancelIndexes(ctx, index)
		}
	}
	return nil
}

func (e *executor) cancelIndexes(ctx context.Context, indexes ...int) error {
	if len(indexes) == 0 {
		return nil
	}
	var names []string
	for _, index := range indexes {
		names = append(names, strconv.Itoa(index))
	}
	_, err := callWithRetry(ctx, e.cli, func(broker *client.Client) (api.TaskChange, error) { return broker.CancelTasks(ctx, e.id, names...) })
	return err
}
