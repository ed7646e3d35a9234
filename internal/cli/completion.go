package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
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

// completeID completes the id of an application. It ignores errors, because a shell cannot show them.
func (c *cli) completeID(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if len(args) > 0 || c.settings.load(cmd) != nil {
		return nil, directive
	}
	if _, err := os.Stat(c.settings.state); err != nil && c.settings.remote.urls == "" {
		return nil, directive
	}
	c.log, c.Stderr = zerolog.Nop(), io.Discard
	ctx, stop := context.WithTimeout(cmd.Context(), completionTimeout)
	defer stop()
	defer c.closeBroker()
	all, _ := c.listApplications(ctx)
	var ids []string
	for _, status := range all {
		if strings.HasPrefix(status.ID, typed) {
			ids = append(ids, fmt.Sprintf("%s\t%s, %s", status.ID, display.Line(status.Name), wording.State(status)))
		}
	}
	return ids, directive
}
