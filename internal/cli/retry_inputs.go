package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// inputsToRetry gives the application with new inputs, uploaded, if the flags ask for that. If they
// make no choice and the user's files have changed, it refuses: the old files would fail again, at a price.
func (c *cli) inputsToRetry(ctx context.Context, broker *client.Client, status api.Status, tasks []string, flags retryFlags) (*api.Application, error) {
	switch {
	case flags.refreshInputs:
		return c.refreshInputs(ctx, broker, status)
	case flags.keepInputs || !wouldRunOldFiles(status, tasks) || !canReadAgain(status.Source):
		return nil, nil
	}
	loaded, err := c.reload(ctx, status)
	if err != nil {
		if ctx.Err() == nil {
			c.notef("warning: this retry uses the files as they were sent, and cannot tell whether yours have changed: %v", err)
		}
		return nil, ctx.Err()
	}
	changes, err := broker.Changes(ctx, status.ID, loaded.Application)
	if err != nil || changes.Key == "" && changes.InputCount == 0 {
		return nil, err
	}
	return nil, c.refuseOldFiles(status, changes, slices.Concat([]string{"retry", status.ID}, tasks, flags.limits()))
}

// wouldRunOldFiles is false where a retry runs nothing, or only makes damaged results again as they were.
func wouldRunOldFiles(status api.Status, tasks []string) bool {
	if status.Cleaned || status.Open || status.Interactive != nil {
		return false
	}
	return status.Tasks.Failed > 0 || len(tasks) == 0 && status.Tasks.Unfinished() > 0
}

// canReadAgain is false for an application that came from no file, or from a pipe or a terminal, which would wait for more.
func canReadAgain(source api.Source) bool {
	return source.File+source.Folder != "" && source.Commands != application.StdinName &&
		!slices.ContainsFunc([]string{source.File, source.Sweep, source.Commands}, func(name string) bool {
			if !filepath.IsAbs(name) {
				name = filepath.Join(source.Folder, name)
			}
			info, err := os.Stat(name)
			return err == nil && !info.Mode().IsRegular() && !info.IsDir()
		})
}

// refuseOldFiles names what has changed, and the ways on. retry has the words of the command that was typed.
func (c *cli) refuseOldFiles(status api.Status, changes api.Changes, retry []string) error {
	with := func(flag string) string { return c.commandLine(append(retry, flag)...) }
	keep := display.Step{Command: with("--keep-inputs"), Purpose: "run what was sent before"}
	if changes.Key != "" {
		return usagef("%q has changed since application %s was submitted, and a retry cannot take that change, so nothing was retried. "+
			"To use it, run the application again with the same --out. Or:\n%s", changes.Key, status.ID, strings.TrimRight(display.Steps(keep), "\n"))
	}
	refresh := display.Step{Command: with("--refresh-inputs"), Purpose: "use the files as they are now"}
	if !status.AtRest() {
		refresh.Purpose += ", once the application has stopped"
	}
	var names []string
	for _, name := range changes.Inputs {
		names = append(names, fmt.Sprintf("%q", name))
	}
	if more := changes.InputCount - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return usagef("nothing was retried, as inputs of application %s have changed since they were sent: %s. Choose:\n%s",
		status.ID, strings.Join(names, ", "), strings.TrimRight(display.Steps(refresh, keep), "\n"))
}

// refreshInputs reads an application again from where it came, and uploads its inputs.
func (c *cli) refreshInputs(ctx context.Context, broker *client.Client, status api.Status) (*api.Application, error) {
	if status.Source.File+status.Source.Folder == "" {
		return nil, usagef("application %s was not submitted from files of yours, so there are no inputs to read again", status.ID)
	}
	loaded, err := c.reload(ctx, status)
	if err != nil {
		return nil, err
	}
	return &loaded.Application, broker.Upload(ctx, loaded.Sources)
}

// reload reads an application again, but for the large inputs that have not been touched.
func (c *cli) reload(ctx context.Context, status api.Status) (application.Loaded, error) {
	memo := cachedChecksums(status.Source)
	loaded, err := readInput(ctx, func() (application.Loaded, error) {
		return application.Reload(status.Source, c.now(), application.Options{Memo: memo, Results: resultsIn(status.Out)})
	})
	if err == nil {
		cacheChecksums(status.Source, memo, loaded.Sources)
	}
	return loaded, err
}
