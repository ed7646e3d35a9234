package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

func (c *cli) fetchCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "fetch ID",
		Short: "Write the results of an application to a folder",
		Long: `Write the results that an application has so far: results.csv, results.jsonl, receipt.json
and tasks/INDEX/ (tasks/STAGE/INDEX/ with stages). Fetching again brings only what has changed.`,
		Example:           "  gridbroker fetch 7 --out results",
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE:              c.action(func(ctx context.Context, args []string) error { return c.fetch(ctx, args[0], out) }),
	}
	addOutFlag(cmd, &out, "where they went before")
	return cmd
}

func (c *cli) fetch(ctx context.Context, id, out string) error {
	status, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) {
		status, err := broker.Status(ctx, id)
		if err != nil {
			return status, err
		}
		folder, _, err := c.resultsFolder(ctx, broker, out, status)
		if err != nil {
			return status, err
		}
		receipt, err := broker.Fetch(ctx, id, folder)
		receipt.Out = folder
		return receipt.Status, err
	})
	if err != nil {
		return err
	}
	return c.answer(status, fmt.Sprintf("Fetched application %s into %s: %s\n",
		display.Line(status.ID), display.Line(shortPath(status.Out)), display.Line(display.Summary(status, c.now())))+display.Aside(shortPath(status.Out), status.Aside))
}

// resultsFolder gives a folder that can take the results, and says whether the application is the caller's own.
// The folder stored with someone else's application is ignored, so that a user cannot choose where an admin
// writes.
func (c *cli) resultsFolder(ctx context.Context, broker *client.Client, out string, status api.Status) (folder string, mine bool, err error) {
	mine = !c.shared
	if c.shared {
		caller, err := broker.Caller(ctx)
		if err != nil {
			return "", false, err
		}
		mine = status.Account == accountOf(caller)
	}
	if !mine {
		status.Out = ""
	}
	if folder, err = outFolder(out, status); err != nil {
		return "", false, err
	}
	return folder, mine, results.Check(folder, status)
}

// outFolder gives the absolute path of --out, or else of the remembered folder, or else of a free one.
func outFolder(out string, status api.Status) (string, error) {
	if chosen := cmp.Or(out, status.Out); chosen != "" {
		return filepath.Abs(chosen)
	}
	return filepath.Abs(results.DefaultFolder(".", status))
}

// shortPath gives a relative path for a file below the working folder.
func shortPath(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
