package cli

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/results"
)

const (
	tasksPerPage = 1000
	// logBytesPerLook bounds the streams that wait in memory to be printed.
	logBytesPerLook = 16 << 20
)

// logQuery says whose streams to print.
type logQuery struct {
	id             string
	failed, follow bool
}

func (c *cli) logsCommand() *cobra.Command {
	var query logQuery
	cmd := &cobra.Command{
		Use:   "logs ID [TASK]",
		Short: "Print the stdout and stderr of finished tasks",
		Long: `Print the stdout and stderr of finished tasks, each under a heading.
Given the index of a TASK, print its stdout to stdout and its stderr to stderr, with nothing added.`,
		Example: `  gridbroker logs 7 --failed
  gridbroker logs 7 12 > task-12.txt`,
		Args:              takesID(1),
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, args []string) error {
			if query.id = args[0]; len(args) == 1 {
				return unlessReaderLeft(c.logsOfAll(ctx, query))
			}
			index, err := strconv.Atoi(args[1])
			if err != nil || index < 1 {
				return usagef("%q is not the index of a task; they count from 1", args[1])
			}
			return unlessReaderLeft(c.logsOfOne(ctx, query, index))
		}),
	}
	cmd.Flags().BoolVar(&query.failed, "failed", false, "print only failed tasks")
	cmd.Flags().BoolVarP(&query.follow, "follow", "f", false, "go on printing tasks as they end")
	return cmd
}

func hasFinished(task api.Task) bool {
	return task.State == api.TaskDone || task.State == api.TaskFailed
}

func (c *cli) logsOfOne(ctx context.Context, query logQuery, index int) error {
	for {
		var status api.Status
		log, err := look(ctx, c, func(broker *client.Client) (_ taskLog, err error) {
			if status, err = broker.Status(ctx, query.id); err != nil {
				return taskLog{}, err
			}
			return readOneLog(ctx, broker, status, index)
		})
		switch {
		case err != nil:
			return err
		case query.follow && !hasFinished(log.task) && c.goesOn(status):
			if err := sleep(ctx, watchPoll); err != nil {
				return err
			}
			continue
		case query.failed && log.task.State != api.TaskFailed:
			c.notef("Task %d has not failed: its state is %s.", index, log.task.State)
			log.stdout, log.stderr = nil, nil
		case !hasFinished(log.task):
			c.notef("Task %d has not finished: its state is %s.", index, log.task.State)
		}
		return c.printRawLog(log)
	}
}

func readOneLog(ctx context.Context, broker *client.Client, status api.Status, index int) (taskLog, error) {
	if index > status.Tasks.Total {
		return taskLog{}, usagef("application %s has no task %d; its tasks go from 1 to %d", status.ID, index, status.Tasks.Total)
	}
	page, err := broker.Tasks(ctx, status.ID, client.TaskQuery{After: index - 1, Limit: 1})
	if err != nil {
		return taskLog{}, err
	}
	if len(page.Tasks) == 0 {
		return taskLog{}, errors.New("the broker did not list the task")
	}
	return readLog(ctx, broker, status.ID, page.Tasks[0], page.Columns)
}

func (c *cli) logsOfAll(ctx context.Context, query logQuery) error {
	printer := logPrinter{cli: c, seen: map[int]bool{}}
	err := c.followLogs(ctx, query, &printer)
	if err != nil && !c.answered {
		return err
	}
	return errors.Join(err, printer.finish(query))
}

func (c *cli) followLogs(ctx context.Context, query logQuery, printer *logPrinter) error {
	for finished := 0; ; {
		// The status comes first, so that no task can end unseen after the last pass.
		status, err := c.lookAtStatus(ctx, query.id)
		if err != nil {
			return err
		}
		if latest := status.Tasks.Done + status.Tasks.Failed; latest != finished {
			finished = latest
			if err := c.printNewLogs(ctx, query, printer); err != nil {
				return err
			}
		}
		if !query.follow || !c.goesOn(status) {
			return nil
		}
		if err := sleep(ctx, watchPoll); err != nil {
			return err
		}
	}
}

// printNewLogs prints between looks, never during one: a pager may block for hours.
func (c *cli) printNewLogs(ctx context.Context, query logQuery, printer *logPrinter) error {
	for after := printer.seenUpTo; ; {
		batch, err := look(ctx, c, func(broker *client.Client) (logBatch, error) {
			return readLogs(ctx, broker, query, after, printer.hasSeen)
		})
		if err != nil {
			return err
		}
		for _, log := range batch.logs {
			if err := printer.print(log); err != nil {
				return err
			}
		}
		if after = batch.next; after == 0 {
			return nil
		}
	}
}

// logBatch is what one look reads. Its next is that of a page of tasks.
type logBatch struct {
	logs []taskLog
	next int
}

func readLogs(ctx context.Context, broker *client.Client, query logQuery, after int, skip func(index int) bool) (logBatch, error) {
	pick := client.TaskQuery{After: after, Limit: tasksPerPage}
	if query.failed {
		pick.State = api.TaskFailed
	}
	page, err := broker.Tasks(ctx, query.id, pick)
	if err != nil {
		return logBatch{}, err
	}
	batch, size := logBatch{next: page.Next}, 0
	for _, task := range page.Tasks {
		if !hasFinished(task) || skip(task.Index) {
			continue
		}
		log, err := readLog(ctx, broker, query.id, task, page.Columns)
		if err != nil {
			return logBatch{}, err
		}
		batch.logs = append(batch.logs, log)
		if size += len(log.stdout) + len(log.stderr); size > logBytesPerLook {
			batch.next = task.Index
			break
		}
	}
	return batch, nil
}

func readLog(ctx context.Context, broker *client.Client, id string, task api.Task, columns []string) (taskLog, error) {
	var stdout, stderr bytes.Buffer
	streams := map[string]*bytes.Buffer{"stdout": &stdout, "stderr": &stderr}
	for _, file := range task.Files {
		if stream, ok := streams[file.Path]; ok {
			if err := results.Copy(ctx, stream, broker, id, file); err != nil {
				return taskLog{}, err
			}
		}
	}
	return taskLog{task: task, columns: columns, stdout: stdout.Bytes(), stderr: stderr.Bytes()}, nil
}
