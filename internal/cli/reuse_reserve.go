package cli

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// fetchWait is how long a run waits for the command before it to write its results and leave the folder.
const fetchWait = 30 * time.Second

// reserveFolder keeps other runs out of a destination. It is refused at once while an application runs into the folder.
// But when `status` says that a detached run has ended, that run may still be fetching, and then this one waits.
func (c *cli) reserveFolder(ctx context.Context, to *destination) (err error) {
	const pause = 100 * time.Millisecond
	for deadline := time.Now().Add(fetchWait); ; {
		if to.reservation, err = results.Reserve(to.path); err == nil || time.Now().After(deadline) || !c.hasEndedInto(ctx, to.path) {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// hasEndedInto reports whether the application that a folder belongs to has ended.
func (c *cli) hasEndedInto(ctx context.Context, folder string) bool {
	marker, err := results.ReadMarker(folder)
	if err != nil || marker.ID == "" {
		return false
	}
	status, err := c.getStatus(ctx, marker.ID)
	return err == nil && status.Origin == marker.Origin && status.State.Ended()
}
