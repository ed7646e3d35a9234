package cli

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

const (
	quickestPoll = 50 * time.Millisecond
	slowestPoll  = 500 * time.Millisecond
	// settleTimeout is how long to wait for the last leases of an ended application to be settled.
	settleTimeout = time.Minute
	// silentSettleTimeout is the shorter wait for when every open lease is at a site that does not answer.
	silentSettleTimeout = 2 * time.Second
)

// isActive reports whether tasks of an application may still finish.
func (c *cli) isActive(status api.Status) bool {
	return !status.State.Ended() && (!status.Paused || status.OpenLeases > status.SilentLeases)
}

// follow shows progress until the application is at rest, or has ended and waits only for
// a site that is away.
func (c *cli) follow(ctx context.Context, status api.Status, quickest time.Duration) (api.Status, error) {
	status, err := c.showProgress(ctx, status, quickest)
	if err == nil && !status.AtRest() {
		c.noteUnsettled(status)
	}
	return status, err
}

// showProgress asks often at first, so that a short run ends promptly.
func (c *cli) showProgress(ctx context.Context, status api.Status, quickest time.Duration) (api.Status, error) {
	progress, warnings, began := c.newProgress(), c.newWarnings(), c.now()
	defer progress.Close()
	firm := hasFirmQuote(status)
	for lastGoing := began; !status.AtRest(); {
		if c.isActive(status) {
			lastGoing = c.now()
		} else if waited := c.now().Sub(lastGoing); waited > settleTimeout+status.Grace.Duration() || waited > silentSettleTimeout && status.SilentLeases == status.OpenLeases {
			break
		}
		progress.Show(status, c.now())
		if !firm && hasFirmQuote(status) && !status.Paused {
			firm = true
			progress.Requote(*status.Quoted, c.now())
		}
		if warnings.isNew(ctx, status) {
			progress.Warn(status.Warning.Message, c.now())
		}
		// A local broker does not give its folder up while it holds a request, so it holds this one only briefly.
		if err := sleep(ctx, max(min(c.now().Sub(began)/100, slowestPoll), quickest)-quickestPoll); err != nil {
			return status, err
		}
		latest, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) {
			return broker.StatusAfter(ctx, status.ID, quickestPoll)
		})
		if err != nil {
			return status, err
		}
		status = latest
	}
	return status, nil
}

func hasFirmQuote(status api.Status) bool {
	return status.Quoted != nil && status.Quoted.Basis == api.BasisMeasured
}

func (c *cli) noteUnsettled(status api.Status) {
	c.notef("Still to be settled: %s, for which %s stay held until the site reports or the broker writes them off. `%s` says where, and `%s` asks again.",
		wording.Count(status.OpenLeases, "lease"), display.Credits(status.Held), c.commandLine("why", status.ID), c.commandLine("resume", status.ID))
}
