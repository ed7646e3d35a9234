package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// runOutcome is what there is to report when a run is over.
type runOutcome struct {
	status   api.Status
	failures display.Failures
}

// drive does the steps that run, resume and retry share: open the broker, start an application, follow it, fetch
// its results and report.
func (c *cli) drive(ctx context.Context, start func() (api.Status, error)) error {
	if err := c.keepOpen(ctx, true); err != nil {
		return err
	}
	status, err := start()
	if err != nil {
		return err
	}
	return c.finish(ctx, status)
}

func (c *cli) finish(ctx context.Context, status api.Status) error {
	follow := c.followLocal
	if c.shared {
		follow = c.followShared
	}
	end, err := follow(ctx, status)
	err = errors.Join(err, c.closeBroker())
	err = errors.Join(err, c.answer(end.status, c.report(end)))
	if err != nil {
		// Money may have been spent by now, so this is no longer bad input.
		return &exitError{exitFailure, err}
	}
	return c.runError(end.status)
}

// followLocal follows an application that this process runs, and fetches its results. Even with an error, it gives
// the latest status that it knows.
func (c *cli) followLocal(ctx context.Context, status api.Status) (runOutcome, error) {
	uncancelled := context.WithoutCancel(ctx)
	status, out, err := c.claimAndFollow(ctx, status)
	err = c.pauseAfter(uncancelled, err)
	end, fetchErr := callWithRetry(uncancelled, c, func(broker *client.Client) (runOutcome, error) { return collect(uncancelled, broker, status, out) })
	if fetchErr != nil && !isIncomplete(fetchErr) {
		fetchErr = fmt.Errorf("%w\nThe results are kept: `%s` gets them", fetchErr, c.commandLine("fetch", status.ID, "--out", "DIR"))
	}
	return end, errors.Join(err, fetchErr)
}

// pauseAfter stops this process's leases if following them ended with an error. An interrupt is no error.
func (c *cli) pauseAfter(uncancelled context.Context, followErr error) error {
	switch {
	case followErr == nil:
		return nil
	case isCancellation(followErr):
		c.notef("Stopping and settling the leases. Press Ctrl-C again to quit without waiting.\n")
		return c.kept.Pause(uncancelled)
	}
	return errors.Join(followErr, c.kept.Pause(uncancelled))
}

// followShared is like followLocal for a shared broker, where the application keeps running if this process stops.
func (c *cli) followShared(ctx context.Context, status api.Status) (runOutcome, error) {
	status, out, err := c.claimAndFollow(ctx, status)
	if c.parent != nil && isCancellation(err) {
		// Nobody is left to notice what it spends.
		ctx = context.WithoutCancel(ctx)
		var cancelled api.Status
		if cancelled, err = c.cancelAndSettle(ctx, status.ID); err == nil {
			status = cancelled
		}
	}
	end := runOutcome{status: status}
	if err == nil {
		end, err = callWithRetry(ctx, c, func(broker *client.Client) (runOutcome, error) { return collect(ctx, broker, status, out) })
	}
	if err == nil || isIncomplete(err) {
		return end, err
	}
	if ctx.Err() != nil {
		err = errors.New("detached")
	}
	end.status.Out = ""
	return end, fmt.Errorf("%w; application %s goes on at the broker\n%s", err, status.ID, strings.TrimRight(display.Steps(
		display.Step{Command: c.commandLine("resume", status.ID), Purpose: "follow it again, and fetch its results"},
		display.Step{Command: c.commandLine("cancel", status.ID), Purpose: "stop it"}), "\n"))
}

func (c *cli) claimAndFollow(ctx context.Context, status api.Status) (_ api.Status, out string, err error) {
	if out, err = outFolder("", status); err == nil {
		err = results.Claim(out, status)
	}
	if err == nil && !status.AtRest() {
		c.notef("Running application %s. %s", status.ID, c.howToLeave())
		status, err = c.follow(ctx, status, quickestPoll)
		c.notef("")
	}
	return status, out, err
}

func (c *cli) howToLeave() string {
	if c.shared && c.parent == nil {
		return "Ctrl-C only detaches."
	}
	return "Ctrl-C stops it cleanly."
}

// collect fetches the results into out, and learns why tasks failed.
func collect(ctx context.Context, broker *client.Client, known api.Status, out string) (runOutcome, error) {
	end := runOutcome{status: known}
	receipt, fetchErr := broker.Fetch(ctx, known.ID, out)
	if receipt.ID != "" {
		end.status = receipt.Status
	}
	if fetchErr != nil && !isIncomplete(fetchErr) {
		end.status.Out = ""
		return end, fetchErr
	}
	end.status.Out = out
	var err error
	end.failures, err = listFailures(ctx, broker, end.status)
	return end, cmp.Or(err, fetchErr)
}

func listFailures(ctx context.Context, broker *client.Client, status api.Status) (failures display.Failures, _ error) {
	pick := client.TaskQuery{State: api.TaskFailed, Limit: tasksPerPage}
	for more := status.Tasks.Failed > 0; more; more = pick.After != 0 {
		page, err := broker.Tasks(ctx, status.ID, pick)
		if err != nil {
			return failures, err
		}
		for _, task := range page.Tasks {
			failures.Add(task, page.Columns)
		}
		pick.After = page.Next
	}
	return failures, nil
}

func isIncomplete(err error) bool {
	_, ok := errors.AsType[*results.IncompleteError](err)
	return ok
}

// report gives the final text of a run. The JSON document has no place for the failures and the next steps, so
// with --json they go to stderr.
func (c *cli) report(end runOutcome) string {
	advice := c.nextSteps(end.status)
	if failures := end.failures.String(); failures != "" {
		advice = "\n" + failures + advice
	}
	if c.settings.json {
		fmt.Fprint(c.Stderr, advice)
	}
	return c.statusText(end.status) + advice
}

// isRefused reports whether an application was paused because its sample showed that its limits cannot be kept.
func isRefused(status api.Status) bool {
	return status.Admission == api.Refused && status.Paused && !status.State.Ended()
}

// runError gives the error for a run that did not end as done, or else nil.
func (c *cli) runError(status api.Status) error {
	if status.NeedsAllocation {
		return &exitError{exitLimit, fmt.Errorf("too little is left of its sites' allocations for application %s; raise one, or add a site, and resume it", status.ID)}
	}
	if isRefused(status) {
		return &exitError{exitLimit, fmt.Errorf("application %s cannot keep its limits; resume it with a larger --budget or a later --deadline", status.ID)}
	}
	switch status.State {
	case api.Done:
		return nil
	case api.OutOfBudget:
		if status.NeedsGrant {
			return &exitError{exitLimit, fmt.Errorf("account %s is out of credits; resume application %s after a grant", status.Account, status.ID)}
		}
		return &exitError{exitLimit, fmt.Errorf("application %[1]s is out of budget; go on with: gridbroker resume %[1]s %s", status.ID, strings.Join(flagsToGoOn(status), " "))}
	case api.Failed:
		return fmt.Errorf("application %s failed", status.ID)
	case api.Cancelled:
		return fmt.Errorf("application %s was cancelled", status.ID)
	}
	if !status.Paused && status.Tasks.Unfinished() > 0 {
		return fmt.Errorf("application %s goes on, as another command runs it too", status.ID)
	}
	return fmt.Errorf("application %s is paused; `%s` goes on", status.ID, c.commandLine("resume", status.ID))
}
