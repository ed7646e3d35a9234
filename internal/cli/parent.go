package cli

import (
	"context"
	"os"
	"time"
)

// parentPoll is for a system that cannot tell when a process ends.
const parentPoll = 200 * time.Millisecond

// whileChildOf gives a context that also ends when this process's parent does.
func whileChildOf(ctx context.Context, parent int) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		awaitParent(ctx, parent)
		for os.Getppid() == parent && sleep(ctx, parentPoll) == nil {
		}
	}()
	return ctx
}
