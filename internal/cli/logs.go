package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	tasksPerPage = 1000
	// logBytesPerBatch bounds the output that waits in memory to be printed.
	logBytesPerBatch = 16 << 20
)

// logQuery says whose streams to print.
type logQuery struct {
	id             string
	failed, follow bool
	taskSpan
	copier *results.Copier
}

func (c *cli) logsCommand() *cobra.Command {
	query := logQuery{copier: &results.Copier{}}
	cmd := &cobra.Command{
		Use:   "logs ID [TASK | STAGE | STAGE/TASK]",
		Short: "Print the stdout and stderr of tasks",
		Long: `Print the stdout and stderr of finished tasks, each under a heading.
Given the index of a TASK, print its stdout to stdout and its stderr to stderr, with nothing added.
If it still runs, that is what it has printed so far, and --follow goes on to its end.
Given a STAGE alone, print only its tasks.`,
		Example: `  gridbroker logs 7 --failed
  gridbroker logs 7 12 > task-12.txt
  gridbroker logs 7 12 --follow
  gridbroker logs 8 reduce/1`,
		Args:              takesID(1),
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, args []string) error {
			query.id, query.last = args[0], math.MaxInt
			if len(args) > 1 {
				status, err := c.getStatus(ctx, query.id)
				if err != nil {
					return err
				}
				if query.taskSpan, err = pickTasks(status, args[1]); err != nil {
					return err
				}
			}
			if query.single {
				return ignoreBrokenPipe(c.logsOfOne(ctx, query))
			}
			return ignoreBrokenPipe(c.logsOfAll(ctx, query))
		}),
	}
	cmd.Flags().BoolVar(&query.failed, "failed", false, "print only failed tasks")
	cmd.Flags().BoolVarP(&query.follow, "follow", "f", false, "go on printing: a TASK as it runs, or else each task as it ends")
	return cmd
}

func hasFinished(task api.Task) bool {
	return task.State == api.TaskDone || task.State == api.TaskFailed
}

func (c *cli) logsOfOne(ctx context.Context, query logQuery) error {
	for {
		var status api.Status
		log, err := callWithRetry(ctx, c, func(broker *client.Client) (_ taskLog, err error) {
			if status, err = broker.Status(ctx, query.id); err != nil {
				return taskLog{}, err
			}
			return c.readOneLog(ctx, broker, query)
		})
		switch {
		case err != nil:
			return err
		case query.follow && !hasFinished(log.task) && c.isActive(status):
			log.close()
			// With --failed or --json nothing can be printed before the end.
			if !query.failed && !c.settings.json {
				return c.followOutput(ctx, query, log.task)
			}
			if err := sleep(ctx, watchPoll); err != nil {
				return err
			}
			continue
		case query.failed && log.task.State != api.TaskFailed:
			c.notef("Task %s has not failed: its state is %s.", display.TaskID(log.task), log.task.State)
			log.stdout, log.stderr = logStream{}, logStream{}
		case !hasFinished(log.task):
			c.notef("Task %s has not finished: its state is %s.", display.TaskID(log.task), log.task.State)
		}
		var lost results.IncompleteError
		log.noteLosses(&lost)
		return cmp.Or(c.printRawLog(log), lost.Err())
	}
}

func (c *cli) readOneLog(ctx context.Context, broker *client.Client, query logQuery) (taskLog, error) {
	task, columns, err := readOneTask(ctx, broker, query)
	if err == nil && task.State == api.TaskRunning && !query.follow && !query.failed {
		log := taskLog{task: task, columns: columns}
		liveErr := c.readLiveLog(ctx, broker, query, &log)
		if _, cutOff := errors.AsType[sessionError](liveErr); !cutOff && !isConflict(liveErr) {
			return log, liveErr
		}
		log.close()
		// It may just have ended.
		if task, columns, err = readOneTask(ctx, broker, query); err == nil && task.State == api.TaskRunning {
			c.notef("What it has printed so far cannot be read: %v.", liveErr)
			task.Files = nil
		}
	}
	if err != nil {
		return taskLog{}, err
	}
	return readLog(ctx, broker, query, task, columns)
}

func readOneTask(ctx context.Context, broker *client.Client, query logQuery) (_ api.Task, columns []string, _ error) {
	page, err := broker.Tasks(ctx, query.id, client.TaskQuery{After: query.after, Limit: 1})
	if err != nil {
		return api.Task{}, nil, err
	}
	if len(page.Tasks) == 0 {
		return api.Task{}, nil, errors.New("the broker did not list the task")
	}
	return page.Tasks[0], page.Columns, nil
}

func (c *cli) logsOfAll(ctx context.Context, query logQuery) error {
	printer := logPrinter{cli: c, seenUpTo: query.after, seen: map[int]bool{}}
	err := c.followLogs(ctx, query, &printer)
	if err != nil && !c.answered {
		return err
	}
	return errors.Join(err, printer.finish(query), printer.lost.Err())
}

func (c *cli) followLogs(ctx context.Context, query logQuery, printer *logPrinter) error {
	for finished := 0; ; {
		// The status comes first, so that no task can end unseen after the last pass.
		status, err := c.getStatus(ctx, query.id)
		if err != nil {
			return err
		}
		if latest := status.Tasks.Done + status.Tasks.Failed; latest != finished {
			finished = latest
			if err := c.printNewLogs(ctx, status, query, printer); err != nil {
				return err
			}
		}
		if !query.follow || !c.isActive(status) || printer.seenUpTo >= query.last {
			return nil
		}
		if err := sleep(ctx, watchPoll); err != nil {
			return err
		}
	}
}

// printNewLogs prints only between calls to the broker. A pager may block for hours, and must not keep a request
// open.
func (c *cli) printNewLogs(ctx context.Context, status api.Status, query logQuery, printer *logPrinter) error {
	for after := printer.seenUpTo; ; {
		batch, err := callWithRetry(ctx, c, func(broker *client.Client) (logBatch, error) {
			return readLogs(ctx, broker, status, query, after, printer.hasSeen)
		})
		if err != nil {
			return err
		}
		for _, log := range batch.logs {
			if err := printer.print(log, position(status, log.task)); err != nil {
				return err
			}
		}
		after = batch.next
		if after == 0 || after >= query.last {
			return nil
		}
	}
}

// logBatch is the logs that one call reads. The next batch starts after the position next; zero means that there
// is none.
type logBatch struct {
	logs []taskLog
	next int
}

func readLogs(ctx context.Context, broker *client.Client, status api.Status, query logQuery, after int, skip func(position int) bool) (logBatch, error) {
	pick := client.TaskQuery{After: after, Limit: tasksPerPage}
	if query.failed {
		pick.State = api.TaskFailed
	}
	page, err := broker.Tasks(ctx, query.id, pick)
	if err != nil {
		return logBatch{}, err
	}
	batch, size := logBatch{next: page.Next}, int64(0)
	for _, task := range page.Tasks {
		at := position(status, task)
		if !hasFinished(task) || skip(at) || at > query.last {
			continue
		}
		log, err := readLog(ctx, broker, query, task, page.Columns)
		if err != nil {
			return logBatch{}, err
		}
		batch.logs = append(batch.logs, log)
		size += log.stdout.size + log.stderr.size
		if size > logBytesPerBatch {
			batch.next = at
			break
		}
	}
	return batch, nil
}

func readLog(ctx context.Context, broker *client.Client, query logQuery, task api.Task, columns []string) (taskLog, error) {
	log := taskLog{task: task, columns: columns}
	streams := map[string]*logStream{"stdout": &log.stdout, "stderr": &log.stderr}
	for _, file := range task.Files {
		if stream, ok := streams[file.Path]; ok {
			err := stream.fill(file.Size, func(w io.Writer) error { return query.copyStream(ctx, w, broker, task, file) })
			if results.IsLoss(err) {
				stream.close()
				*stream = logStream{loss: err}
			} else if err != nil {
				return taskLog{}, err
			}
		}
	}
	return log, nil
}

// copyStream also finds the long stream of a reused task, which may only be in the results folder.
func (q logQuery) copyStream(ctx context.Context, w io.Writer, broker *client.Client, task api.Task, file api.File) error {
	if task.ReusedFrom == nil || file.Checksum == "" {
		return results.Copy(ctx, w, broker, q.id, file)
	}
	status, err := broker.Status(ctx, q.id)
	if err != nil {
		return err
	}
	return q.copier.Copy(ctx, w, broker, status, task, file)
}
