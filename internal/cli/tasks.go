package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
)

func (c *cli) tasksCommand() *cobra.Command {
	query := client.TaskQuery{Limit: tasksPerPage, Brief: true}
	var state stateFlag
	var search api.TaskSearch
	cmd := &cobra.Command{
		Use:   "tasks ID [TASK...] [--state STATE] [--where NAME=VALUE] [--search TEXT] [--sort COLUMN]",
		Short: "List the tasks of an application",
		Long: `List tasks with their parameters, their state, where they run or ran, what they used, and why they failed.
A TASK is an index, a range or a list, such as 3,7-9. Where there are stages, it is STAGE/3,7-9 or a whole STAGE.
--where may be repeated: a task must match every name, with any of the values given for that name.`,
		Example: `  gridbroker tasks 7 --state running
  gridbroker tasks 7 --state failed --where model=large
  gridbroker tasks 7 --search liver --site lyon
  gridbroker tasks 7 --sort -result.score | head
  gridbroker tasks 8 align/1-20`,
		Args:              takesID(anyNumber),
		ValidArgsFunction: c.completeTasks(),
		RunE: c.action(func(ctx context.Context, args []string) error {
			query.Names, query.State = args[1:], state.tasks
			pages := c.taskPages(ctx, args[0], query)
			if search.Text+search.Site+search.Cause+search.Sort != "" {
				search.Names, search.State, search.Where = query.Names, query.State, query.Where
				pages = c.foundTaskPages(ctx, args[0], search)
			}
			return ignoreBrokenPipe(c.listTasks(args[0], pages))
		}),
	}
	cmd.Flags().Var(&state, "state", "list only the tasks in this `STATE`: waiting, running, done, failed or cancelled; a path names the state folder, as for other commands")
	cmd.Flags().StringArrayVar(&query.Where, "where", nil, "list only the tasks whose parameter has this value, as `NAME=VALUE`")
	cmd.Flags().StringVar(&search.Text, "search", "", "list only the tasks that have each word of this `TEXT` in a parameter's value, or as their index")
	cmd.Flags().StringVar(&search.Site, "site", "", "list only the tasks that run or ran at this `SITE`")
	cmd.Flags().StringVar(&search.Cause, "cause", "", "list only the tasks that failed for exactly this `REASON`")
	cmd.Flags().StringVar(&search.Sort, "sort", "", "sort each stage by this `COLUMN`: state, site, runtime, attempts, a parameter or result.KEY; -COLUMN is the largest first")
	// Either fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(taskStates(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("where", c.completeWhere)
	return cmd
}

func (c *cli) getTasks(ctx context.Context, id string, query client.TaskQuery) (api.TaskPage, error) {
	return callWithRetry(ctx, c, func(broker *client.Client) (api.TaskPage, error) { return broker.Tasks(ctx, id, query) })
}

// taskPages yields every page of a query. It stops after an error.
func (c *cli) taskPages(ctx context.Context, id string, query client.TaskQuery) iter.Seq2[api.TaskPage, error] {
	return func(yield func(api.TaskPage, error) bool) {
		parts, err := c.splitNames(ctx, id, query.Names)
		if err != nil {
			yield(api.TaskPage{}, err)
		}
		for _, query.Names = range parts {
			for more := true; more; more = query.After != 0 {
				page, err := c.getTasks(ctx, id, query)
				if !yield(page, err) || err != nil {
					return
				}
				query.After = page.Next
			}
		}
	}
}

// foundTaskPages yields all that a search finds, stage by stage. It stops after an error.
func (c *cli) foundTaskPages(ctx context.Context, id string, search api.TaskSearch) iter.Seq2[api.TaskPage, error] {
	// The broker searches again for each page, so they are as large as it allows.
	search.Limit, search.Brief = 10_000, true
	return func(yield func(api.TaskPage, error) bool) {
		for more := true; more; more = search.After != 0 {
			found, err := callWithRetry(ctx, c, func(broker *client.Client) (api.TaskMatches, error) { return broker.SearchTasks(ctx, id, search) })
			if err != nil {
				yield(api.TaskPage{}, err)
				return
			}
			for _, page := range found.Stages {
				if !yield(page, nil) {
					return
				}
			}
			search.After = found.Next
		}
	}
}

// splitNames puts the names of tasks in order, in parts that each fit in a URL.
func (c *cli) splitNames(ctx context.Context, id string, names []string) (parts [][]string, _ error) {
	const spansPerPart = 300
	if len(names) == 0 {
		return [][]string{nil}, nil
	}
	status, err := c.getStatus(ctx, id)
	if err != nil {
		return nil, err
	}
	stages := selection.StagesOf(status)
	spans, err := stages.Parse(names...)
	for some := range slices.Chunk(spans, spansPerPart) {
		parts = append(parts, []string{stages.Format(some)})
	}
	return parts, badInput(err)
}

// listTasks prints page by page, as there may be millions, and only between calls to the broker, as a pager may block.
func (c *cli) listTasks(id string, pages iter.Seq2[api.TaskPage, error]) error {
	var table display.TaskTable
	listed := 0
	for page, err := range pages {
		if err != nil {
			return errors.Join(err, c.endTaskList())
		}
		if c.settings.json {
			err = c.printTaskItems(page)
		} else {
			_, err = io.WriteString(c.Stdout, table.Page(page))
		}
		if err != nil {
			return err
		}
		listed += len(page.Tasks)
	}
	if listed == 0 {
		c.notef("No task of application %s matches.", id)
		return c.answer([]taskItem{}, "")
	}
	return c.endTaskList()
}

// taskItem is a task in the JSON list, which has no columns to name its values.
type taskItem struct {
	api.Task
	Parameters map[string]string `json:"parameters"`
}

func (c *cli) printTaskItems(page api.TaskPage) error {
	var out bytes.Buffer
	for _, task := range page.Tasks {
		item := taskItem{task, map[string]string{}}
		for i, value := range task.Values[:min(len(task.Values), len(page.Columns))] {
			item.Parameters[page.Columns[i]] = value
		}
		text, err := json.Marshal(item)
		if err != nil {
			return err
		}
		before := "[\n  "
		if c.answered {
			before = ",\n  "
		}
		out.WriteString(before)
		out.Write(text)
		c.answered = true
	}
	_, err := out.WriteTo(c.Stdout)
	return err
}

// endTaskList closes the JSON list, if one was begun.
func (c *cli) endTaskList() (err error) {
	if c.answered {
		_, err = io.WriteString(c.Stdout, "\n]\n")
	}
	return err
}
