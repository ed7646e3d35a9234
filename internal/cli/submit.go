package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

func (c *cli) submitCommand() *cobra.Command {
	var args applicationArgs
	var out, key string
	cmd := &cobra.Command{
		Use:   "submit [flags] (APP.yaml | BATCH-SCRIPT [ARGUMENT...] | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Hand an application to a shared broker, and print its id",
		Long: `Hand an application to the broker of --broker, or to the ` + "`serve`" + ` of the state folder,
and print its id. Submitting again with the same --key gives the same application.`,
		Example: `  gridbroker submit app.yaml --broker https://broker.example.org:8470 --token-file ~/lab-a.token
  id=$(gridbroker submit app.yaml --key nightly-2027-01-15)`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.submit(ctx, args, out, key) }),
	}
	args.addTo(cmd)
	args.addRerunTo(cmd)
	addOutFlag(cmd, &out, "results-ID, once they are fetched")
	cmd.Flags().StringVar(&key, "key", "", "submit only if the account has not yet done so under this `KEY`")
	return cmd
}

func (c *cli) submit(ctx context.Context, args applicationArgs, out, key string) error {
	// With --key this may repeat an earlier submission, which already has its folder and its money. So skip the quote,
	// and take no folder that has that key already.
	repeatable, into := key != "", out
	if marker, _ := results.ReadMarker(out); repeatable && out != "" && marker.Key == key {
		into, args.rerun = "", nil
	}
	request, err := c.loadRequestInto(ctx, args, into, true)
	if err != nil {
		return err
	}
	defer request.close()
	request.submission.Key = key
	if into != out {
		if request.submission.Out, err = filepath.Abs(out); err != nil {
			return err
		}
	}
	if err := c.keepOpen(ctx, false); err != nil {
		return err
	}
	if !c.shared {
		return usagef("submit needs a broker that goes on without it: start `%s`, or pass --broker URL, or use `gridbroker run --detach`", c.commandLine("serve"))
	}
	var status api.Status
	if !repeatable {
		status, err = c.quoteAndSend(ctx, request, c.Stderr)
	} else if err = c.planReuse(ctx, request, true); err == nil {
		status, err = c.attachGridAndSend(ctx, request)
	}
	if err != nil {
		return err
	}
	return c.answerID(status)
}

// answerID puts the id alone on stdout, for a script to take.
func (c *cli) answerID(status api.Status) error {
	steps := []display.Step{{Command: c.commandLine("status", status.ID, "--watch"), Purpose: "follow it"}}
	if c.shared {
		steps = append(steps, display.Step{Command: c.commandLine("fetch", status.ID), Purpose: "get its results"})
	}
	steps = append(steps, display.Step{Command: c.commandLine("cancel", status.ID), Purpose: "stop it"})
	fmt.Fprintf(c.Stderr, "Application %s is submitted.\n%s", display.Line(status.ID), display.Steps(steps...))
	return c.answer(status, display.Line(status.ID)+"\n")
}

// quoteAndSend writes the quote to out and, if it is feasible, submits the application. The caller must have
// called keepOpen.
func (c *cli) quoteAndSend(ctx context.Context, request *request, out io.Writer) (api.Status, error) {
	if err := c.planReuse(ctx, request, true); err != nil {
		return api.Status{}, err
	}
	quote, err := c.getQuote(ctx, request)
	if err != nil {
		return api.Status{}, err
	}
	fmt.Fprintln(out, display.Quote(request.submission.Application.Name, quote, "", c.now()))
	if err := checkFeasible(quote); err != nil {
		return api.Status{}, err
	}
	request.submission.Key = rand.Text()
	return c.send(ctx, request)
}

func (c *cli) attachGridAndSend(ctx context.Context, request *request) (api.Status, error) {
	if err := c.attachGrid(ctx, c.kept.Client(), request); err != nil {
		return api.Status{}, err
	}
	return c.send(ctx, request)
}

func (c *cli) send(ctx context.Context, request *request) (api.Status, error) {
	sent := false
	uploadAndSubmit := func(broker *client.Client) (api.Status, error) {
		if err := request.upload(ctx, broker); err != nil {
			return api.Status{}, err
		}
		if err := ctx.Err(); err != nil {
			return api.Status{}, err
		}
		// Once it is sent, wait for the id: without it the user could not resume.
		sent = true
		return broker.Submit(context.WithoutCancel(ctx), request.submission)
	}
	status, err := callWithRetry(ctx, c, uploadAndSubmit)
	if refusal, refused := errors.AsType[*api.Error](err); sent && refused && refusal.Code == api.CodeInvalid {
		// A cleaning may have taken the inputs for unused uploads.
		status, err = callWithRetry(ctx, c, uploadAndSubmit)
	}
	if sent && c.shared && (isUnavailable(err) || isCancellation(err)) {
		c.notef("The application may have been submitted. To submit it at most once, use `gridbroker submit --key %s`.", request.submission.Key)
	}
	if err == nil {
		c.takeFolder(context.WithoutCancel(ctx), request, status)
	}
	return status, err
}
