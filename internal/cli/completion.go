package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
)

const completionTimeout = 5 * time.Second

func (c *cli) completionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "completion (bash | zsh | fish)",
		Short: "Print a script that completes commands, flags and ids in a shell",
		Example: `  source <(gridbroker completion bash)
  gridbroker completion fish > ~/.config/fish/completions/gridbroker.fish`,
		Args:      takesAtMost(1),
		ValidArgs: []string{"bash", "zsh", "fish"},
	}
	cmd.RunE = c.action(func(_ context.Context, args []string) (err error) {
		var script strings.Builder
		switch strings.Join(args, "") {
		case "bash":
			err = cmd.Root().GenBashCompletionV2(&script, true)
		case "zsh":
			err = cmd.Root().GenZshCompletion(&script)
		case "fish":
			err = cmd.Root().GenFishCompletion(&script, true)
		default:
			err = usagef("completion needs the name of a shell: bash, zsh or fish")
		}
		if err != nil {
			return err
		}
		return c.answer(map[string]string{"script": script.String()}, script.String())
	})
	return cmd
}

// completeID completes the id of an application.
func (c *cli) completeID(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.complete(cmd, typed, func(ctx context.Context) (ids []string) {
		all, _ := c.listApplications(ctx)
		for _, status := range all {
			ids = append(ids, fmt.Sprintf("%s\t%s, %s", status.ID, display.Line(status.Name), wording.State(status)))
		}
		return ids
	})
}

// completeTasks completes the id of an application, and then the first of its tasks that are in some states, or in any.
func (c *cli) completeTasks(states ...api.TaskState) cobra.CompletionFunc {
	if len(states) == 0 {
		states = []api.TaskState{""}
	}
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return c.completeID(cmd, args, typed)
		}
		return c.complete(cmd, typed, func(ctx context.Context) (names []string) {
			for _, state := range states {
				for _, page := range c.firstPages(ctx, args[0], state) {
					for _, task := range page.Tasks {
						names = append(names, fmt.Sprintf("%s\t%s, %s", display.TaskID(task), display.TaskName(task, page.Columns), task.State))
					}
				}
			}
			return names
		})
	}
}

// completeWhere completes NAME=VALUE from the first tasks of an application.
func (c *cli) completeWhere(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.complete(cmd, typed, func(ctx context.Context) (conditions []string) {
		for _, page := range c.firstPages(ctx, args[0], "") {
			for _, task := range page.Tasks {
				for i, value := range task.Values[:min(len(task.Values), len(page.Columns))] {
					conditions = append(conditions, display.Line(page.Columns[i]+"="+value))
				}
			}
		}
		slices.Sort(conditions)
		return slices.Compact(conditions)
	})
}

// firstPages gives a page of the tasks of each stage.
func (c *cli) firstPages(ctx context.Context, id string, state api.TaskState) (pages []api.TaskPage) {
	status, _ := c.getStatus(ctx, id)
	query := client.TaskQuery{State: state, Limit: tasksPerPage, Brief: true}
	for _, stage := range selection.StagesOf(status) {
		page, _ := c.getTasks(ctx, id, query)
		pages, query.After = append(pages, page), query.After+stage.Tasks
	}
	return pages
}

// complete keeps the choices that begin with what was typed. They are listed without errors, because a shell cannot show those.
func (c *cli) complete(cmd *cobra.Command, typed string, list func(context.Context) []string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if c.settings.load(cmd) != nil {
		return nil, directive
	}
	if _, err := os.Stat(c.settings.state); err != nil && c.settings.remote.urls == "" {
		return nil, directive
	}
	c.log, c.Stderr = zerolog.Nop(), io.Discard
	ctx, stop := context.WithTimeout(cmd.Context(), completionTimeout)
	defer stop()
	defer c.closeBroker()
	return slices.DeleteFunc(list(ctx), func(choice string) bool { return !strings.HasPrefix(choice, typed) }), directive
}
