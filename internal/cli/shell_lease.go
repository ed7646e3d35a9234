package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

// quietWait is how long a lease may take to start before the user is told what it waits for.
const quietWait = 3 * time.Second

// shellOnLease runs an interactive application.
func (c *cli) shellOnLease(ctx context.Context, lease leaseFlags, command []string) error {
	request, err := c.interactiveRequest(ctx, lease)
	if err != nil {
		return err
	}
	terminal := c.userTerminal()
	shell := terminal.request(command)
	if err := application.CheckSession(shell); err != nil {
		return badInput(err)
	}
	// The broker must outlive a Ctrl-C, to settle the lease.
	uncancelled := context.WithoutCancel(ctx)
	if err := c.keepOpen(uncancelled, true); err != nil {
		return err
	}
	if _, err := c.getQuote(ctx, request); err != nil {
		return err
	}
	request.submission.Key = rand.Text()
	status, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	id := status.ID
	var end api.SessionEnd
	session, err := c.awaitLease(ctx, id, shell)
	if session != nil {
		stopWarnings := c.warnOfEnd(ctx, id, terminal != nil)
		end, err = c.useShell(ctx, session, terminal)
		stopWarnings()
	}
	// A worker that has had a shell ends the application when that is gone, and first keeps its files.
	if err != nil && (session == nil || !session.Answered()) {
		_, _ = c.kept.Client().Cancel(uncancelled, id) // Failing that, the broker or the worker notices that nobody is there.
	}
	status, settleErr := c.awaitBill(uncancelled, id)
	if settleErr != nil {
		return errors.Join(shellError(end, err), settleErr)
	}
	switch finished := session != nil && err == nil && (end.Failure == "" || end.ExitCode != 0); {
	case finished || ctx.Err() != nil || status.State == api.Done || status.Reason == "":
		return shellError(end, err)
	case status.State == api.OutOfBudget:
		return &exitError{exitLimit, fmt.Errorf("the shell has ended: %s", status.Reason)}
	}
	return fmt.Errorf("the shell has ended: %s", status.Reason)
}

// awaitLease opens the shell of an interactive application once its lease runs. Asking is also what tells the broker that the user still waits.
func (c *cli) awaitLease(ctx context.Context, id string, shell api.SessionRequest) (*client.Session, error) {
	var offer api.InteractiveStatus
	var reason string
	for began := c.now(); ; {
		session, err := callWithRetry(ctx, c, func(broker *client.Client) (*client.Session, error) { return broker.OpenSession(ctx, id, 1, shell) })
		if err != nil && !isConflict(err) {
			return nil, err
		}
		status, err := c.getStatus(ctx, id)
		if now := status.Interactive; now != nil && now.Site != "" && (now.Site != offer.Site || now.Cluster != offer.Cluster) {
			offer = *now
			c.notef("%s", display.LeaseOffer(status))
		}
		switch waited := c.now().Sub(began); {
		case session != nil:
			return session, nil
		case err != nil:
			return nil, err
		case !c.isActive(status):
			return nil, fmt.Errorf("application %s did not start: %s", id, status.Reason)
		case waited > quietWait && status.Reason != reason && status.Reason != "":
			reason = status.Reason
			c.notef("Waiting: %s. Ctrl-C gives up.", reason)
		}
		if err := sleep(ctx, min(max(c.now().Sub(began)/20, quickestPoll), slowestPoll)); err != nil {
			return nil, err
		}
	}
}

// warnOfEnd tells the user as the end of an interactive application's time comes near, until stop is called.
func (c *cli) warnOfEnd(ctx context.Context, id string, rawTerminal bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	broker, format := c.kept.Client(), "gridbroker: %s\n"
	if rawTerminal {
		format = "\r\n\agridbroker: %s\r\n"
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		var countdown display.Countdown
		for pause := time.Duration(0); sleep(ctx, pause) == nil; {
			status, err := broker.Status(ctx, id)
			if pause = watchPoll; err == nil && status.OpenLeases > 0 {
				if warning := countdown.Warning(*status.Interactive); warning != "" {
					fmt.Fprintf(c.Stderr, format, warning)
				}
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// awaitRest waits a while for the leases of an application to be settled, and says so if they are not.
func (c *cli) awaitRest(ctx context.Context, id string) (api.Status, error) {
	status, err := c.getStatus(ctx, id)
	for giveUp := c.now().Add(settleTimeout); err == nil && !status.AtRest() && c.now().Before(giveUp) && (status.OpenLeases == 0 || status.SilentLeases < status.OpenLeases); {
		time.Sleep(quickestPoll)
		status, err = c.getStatus(ctx, id)
	}
	if err != nil {
		return status, fmt.Errorf("%w\n`%s` will say what it cost", err, c.commandLine("status", id))
	}
	if !status.AtRest() {
		c.noteUnsettled(status)
	}
	return status, nil
}

// awaitBill waits for an interactive application to be settled, and says what it cost.
func (c *cli) awaitBill(ctx context.Context, id string) (api.Status, error) {
	status, err := c.awaitRest(ctx, id)
	if err != nil || !status.AtRest() {
		return status, err
	}
	task, _, err := readOneTask(ctx, c.kept.Client(), logQuery{id: id})
	c.notef("%s", display.LeaseBill(status, task))
	if len(task.Files) > 0 {
		c.notef("`%s` gets the files that it left.", c.commandLine("fetch", id))
	}
	return status, err
}
