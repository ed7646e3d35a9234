package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/internal/transport/reuse"
)

// catchUp brings into the request's folder the results that its last application has, but never wrote there, as when
// its run was killed. It refuses the folder of an unrelated application, and gives the marker.
func (c *cli) catchUp(ctx context.Context, r *request, submitting bool) (results.Marker, error) {
	marker, err := c.currentMarker(ctx, r.to)
	if err != nil || marker.ID == "" {
		return marker, err
	}
	if err := checkRelated(ctx, r, marker); err != nil || r.to.reservation == nil {
		return marker, err
	}
	status, err := c.getStatus(ctx, marker.ID)
	refusal, refused := errors.AsType[*api.Error](err)
	if refused && refusal.Code == api.CodeNotFound || err == nil && status.Origin != marker.Origin {
		if marker.Unfinished() {
			c.notef("Application %s, which last ran into %s, is at another broker. To reuse results that it has not written there yet, first fetch it.",
				display.Line(marker.ID), shortPath(r.to.path))
		}
		return marker, nil
	}
	// A copy of the folder does not speak for the application.
	if err == nil && sameFolder(status.Out, r.to.path) {
		if err = c.protectCheckpoints(ctx, r, status, submitting); err == nil && submitting {
			status, err = c.stopEarlier(ctx, r.to, status)
		}
	}
	if err != nil || marker.Has(status) {
		return marker, err
	}
	receipt, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Receipt, error) {
		return results.FetchNew(ctx, broker, status.ID, r.to.path)
	})
	if receipt.Aside != nil {
		c.notef("%s", display.Aside(shortPath(r.to.path), receipt.Aside))
	}
	if isIncomplete(err) {
		return marker, nil // The tasks that lack a file run again.
	}
	return marker, err
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// currentMarker reads a folder's marker. If a command was killed just as it submitted, it first gives the folder to that application.
func (c *cli) currentMarker(ctx context.Context, to *destination) (results.Marker, error) {
	marker, err := results.ReadMarker(to.path)
	if err != nil || marker.Next == "" || to.reservation == nil {
		return marker, err
	}
	all, err := c.listApplications(ctx)
	at := slices.IndexFunc(all, func(status api.Status) bool { return status.Key == marker.Next })
	if at < 0 {
		return marker, err
	}
	if err := results.Claim(to.path, all[at]); err != nil {
		return marker, err
	}
	return results.ReadMarker(to.path)
}

func checkRelated(ctx context.Context, r *request, marker results.Marker) error {
	// The records may be many, and the marker is mostly enough.
	if reuse.Related(r.submission, marker, nil) {
		return nil
	}
	earlier, err := results.OpenEarlier(ctx, r.to.path)
	if err != nil {
		return err
	}
	defer earlier.Close()
	if reuse.Related(r.submission, marker, earlier.Records()) {
		return nil
	}
	if r.submission.Source.File == "" {
		return marker.Refusal(r.to.path)
	}
	return fmt.Errorf("%w. If this is a new version of it, give it that name in its file", marker.Refusal(r.to.path))
}

// stopEarlier sees to it that the folder's last application gets no more results. No command follows it, or the
// folder would not have been free. At a shared broker it runs without one, and is left to.
func (c *cli) stopEarlier(ctx context.Context, to *destination, status api.Status) (api.Status, error) {
	switch {
	case c.shared && !status.State.Ended() && !status.Paused:
		return status, usagef("application %s is still running into %s. `%s` waits for its end, and `%s` stops it; its results are reused either way",
			status.ID, shortPath(to.path), c.commandLine("resume", status.ID), c.commandLine("cancel", status.ID))
	case status.State == api.Done, status.State.Ended() && status.OpenLeases == status.SilentLeases:
	case status.AtRest():
		// It can still be resumed if the new one is refused.
		to.replaced = status.ID
	default:
		return c.cancelReplaced(ctx, status.ID)
	}
	return status, nil
}

// cancelReplaced cancels an application, and waits for the results that its leases still have.
func (c *cli) cancelReplaced(ctx context.Context, id string) (api.Status, error) {
	c.notef("Application %s was left unfinished. It is cancelled, and its results are reused.", id)
	return c.cancelAndSettle(ctx, id)
}
