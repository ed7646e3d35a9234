package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/results"
)

const (
	quickestPoll = 50 * time.Millisecond
	slowestPoll  = 500 * time.Millisecond
)

// ending is what there is to report when a run is over.
type ending struct {
	status   api.Status
	failures display.Failures
}

// drive is the course that run, resume and retry share: own the state folder,
// start an application, follow it until it is at rest, fetch and report.
func (c *cli) drive(ctx context.Context, start func(*client.Client) (api.Status, error)) error {
	// The broker must outlive a Ctrl-C, to settle its leases.
	opened, err := c.open(context.WithoutCancel(ctx), c.settings.state, true, c.log)
	if err != nil {
		return err
	}
	status, err := start(opened.Client())
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	end, err := c.seeThrough(ctx, opened, status)
	err = errors.Join(err, opened.Close())
	err = errors.Join(err, c.answer(end.status, c.report(end)))
	if err != nil {
		// Money may have been spent by now, so this is no longer bad input.
		return &exitError{exitFailure, err}
	}
	return c.verdict(end.status)
}

// seeThrough follows a started application and fetches its results. Even with
// an error, it gives the latest status that it knows.
func (c *cli) seeThrough(ctx context.Context, opened openedBroker, status api.Status) (ending, error) {
	broker, steady := opened.Client(), context.WithoutCancel(ctx)
	out, err := outFolder("", status)
	if err == nil {
		err = results.Claim(out, status)
	}
	if err == nil && !status.AtRest() {
		c.notef("Running application %s. Ctrl-C stops it cleanly.", status.ID)
		status, err = c.follow(ctx, status, quickestPoll, broker.Status)
		c.notef("")
	}
	if isCancellation(err) {
		c.notef("Stopping and settling the leases. Ctrl-C again leaves at once.\n")
		err = opened.Pause(steady)
	} else if err != nil {
		err = errors.Join(err, opened.Pause(steady))
	}
	end, fetchErr := collect(steady, broker, status, out)
	if fetchErr != nil {
		fetchErr = fmt.Errorf("%w\nThe results are kept: `%s` gets them", fetchErr, c.commandLine("fetch", status.ID, "--out", "DIR"))
	}
	return end, errors.Join(err, fetchErr)
}

// follow shows progress until the application is at rest. It asks often at
// first, so that a short run ends promptly.
func (c *cli) follow(ctx context.Context, status api.Status, quickest time.Duration, ask func(context.Context, string) (api.Status, error)) (api.Status, error) {
	progress, began := c.newProgress(), c.now()
	defer progress.Close()
	for !status.AtRest() {
		progress.Show(status, c.now())
		if err := sleep(ctx, max(min(c.now().Sub(began)/100, slowestPoll), quickest)); err != nil {
			return status, err
		}
		latest, err := ask(ctx, status.ID)
		if err != nil {
			return status, err
		}
		status = latest
	}
	return status, nil
}

// collect fetches the results into out, and learns why tasks failed.
func collect(ctx context.Context, broker *client.Client, known api.Status, out string) (ending, error) {
	end := ending{status: known}
	receipt, err := results.Fetch(ctx, broker, known.ID, out)
	if receipt.ID != "" {
		end.status = receipt.Status
	}
	if err != nil {
		end.status.Out = ""
		return end, err
	}
	end.status.Out = out
	pick := client.TaskQuery{State: api.TaskFailed, Limit: tasksPerPage}
	for more := end.status.Tasks.Failed > 0; more; more = pick.After != 0 {
		page, err := broker.Tasks(ctx, known.ID, pick)
		if err != nil {
			return end, err
		}
		for _, task := range page.Tasks {
			end.failures.Add(task, page.Columns)
		}
		pick.After = page.Next
	}
	return end, nil
}

// report gives the receipt of a run. With --json, which has no place for the
// failures and the next steps, it puts those on stderr.
func (c *cli) report(end ending) string {
	advice := c.nextSteps(end.status)
	if failures := end.failures.String(); failures != "" {
		advice = "\n" + failures + advice
	}
	if c.settings.json {
		fmt.Fprint(c.Stderr, advice)
	}
	return c.statusText(end.status) + advice
}

// verdict gives the error for a run that ended short of done.
func (c *cli) verdict(status api.Status) error {
	switch status.State {
	case api.Done:
		return nil
	case api.OutOfBudget:
		return &exitError{exitLimit, fmt.Errorf("application %s is out of budget; amend it, then resume", status.ID)}
	case api.Failed:
		return fmt.Errorf("application %s failed", status.ID)
	case api.Cancelled:
		return fmt.Errorf("application %s was cancelled", status.ID)
	}
	return fmt.Errorf("application %s is paused; `%s` goes on", status.ID, c.commandLine("resume", status.ID))
}
