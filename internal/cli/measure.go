package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// measure runs a sample of an application's tasks, and gives the quote on what they took. The application stays
// paused. If the sample gives no ground for a quote, measure reports the application's status and returns an error.
func (c *cli) measure(ctx context.Context, request *request) (api.Quote, error) {
	var reuse api.Quote
	request.explainReuse(&reuse)
	request.submission.Measure, request.submission.Key = true, rand.Text()
	status, err := c.attachGridAndSend(ctx, request)
	if err != nil {
		return api.Quote{}, err
	}
	c.warnOfUnreachedSites(ctx, c.kept.Client(), request)
	c.notef("Measuring a sample of the tasks, as application %s. %s", status.ID, c.howToLeave())
	status, err = c.follow(ctx, status, quickestPoll)
	c.notef("")
	if err != nil {
		return api.Quote{}, c.abandonSample(ctx, status, err)
	}
	quote, err := c.quoteOnSample(ctx, status)
	quote.NotReused, quote.Unseen = reuse.NotReused, reuse.Unseen
	if ExitCode(err) == exitUsage {
		// Money has been spent by now, so this is no longer bad input.
		err = &exitError{exitFailure, err}
	}
	return quote, err
}

// abandonSample reports a sample that was not followed to its end.
func (c *cli) abandonSample(ctx context.Context, status api.Status, cause error) error {
	uncancelled := context.WithoutCancel(ctx)
	if c.shared {
		if ctx.Err() != nil {
			cause = errors.New("detached")
		}
		cause = fmt.Errorf("%w; the sample goes on at the broker, and application %s then pauses. `%s` buys the rest, and `%s` drops it",
			cause, status.ID, c.commandLine("resume", status.ID), c.commandLine("cancel", status.ID))
		return &exitError{exitFailure, errors.Join(cause, c.answer(status, c.statusText(status)))}
	}
	err := c.pauseAfter(uncancelled, cause)
	if latest, err := c.getStatus(uncancelled, status.ID); err == nil {
		status = latest
	}
	err = errors.Join(err, c.answer(status, c.report(runOutcome{status: status})))
	return &exitError{exitFailure, errors.Join(err, errors.New("the sample was cut short, so there is no firm quote"))}
}

// quoteOnSample quotes an application whose sample is over, unless no task of it has succeeded.
func (c *cli) quoteOnSample(ctx context.Context, status api.Status) (api.Quote, error) {
	failures, err := callWithRetry(ctx, c, func(broker *client.Client) (display.Failures, error) { return listFailures(ctx, broker, status) })
	if err != nil {
		return api.Quote{}, err
	}
	if err := c.checkSample(status); err != nil {
		return api.Quote{}, errors.Join(err, c.answer(status, c.report(runOutcome{status, failures})))
	}
	if status.Tasks.Failed > 0 {
		c.notef("warning: %s of the sample failed, and the quote is for the others; `%s` shows what they printed\n%s",
			wording.Count(status.Tasks.Failed, "task"), c.commandLine("logs", status.ID, "--failed"), failures.String())
	}
	quote, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Quote, error) { return broker.Requote(ctx, status.ID) })
	if err != nil {
		return quote, fmt.Errorf("application %s is measured and paused, but cannot be quoted: %w", status.ID, err)
	}
	return quote, nil
}

// checkSample says why a sample gives no ground for a quote, if that is so.
func (c *cli) checkSample(status api.Status) error {
	switch {
	case status.State == api.Done:
		return fmt.Errorf("application %s is done, so nothing is left to quote", status.ID)
	case status.State.Ended():
		return c.runError(status)
	case status.Tasks.Done > status.Tasks.Reused:
		return nil
	case status.Tasks.Failed > 0:
		return errors.New("no task of the sample succeeded, so there is no firm quote")
	}
	return &exitError{exitLimit, errors.New("no task ended within the sample's budget, so there is no firm quote; measure again with a larger --sample-budget")}
}

// stepsToBuy names the commands that buy or drop an application that has been measured.
func (c *cli) stepsToBuy(quote api.Quote) string {
	var steps []display.Step
	if quote.Feasible {
		steps = append(steps, display.Step{Command: c.commandLine("resume", quote.ID), Purpose: "buy the rest, within the present limits"})
	}
	if len(quote.Plans) > 0 {
		line := c.commandLine(slices.Concat([]string{"resume", quote.ID}, display.FlagsToBuy(quote.Plans[0]))...)
		steps = append(steps, display.Step{Command: line, Purpose: "buy the first row; each row has its own flags"})
	}
	steps = append(steps, display.Step{Command: c.commandLine("cancel", quote.ID), Purpose: "drop it"})
	return fmt.Sprintf("\nApplication %s is paused, and keeps the sample's results. Next:\n%s", display.Line(quote.ID), display.Steps(steps...))
}
