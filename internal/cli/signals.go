package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatWindow is the time within which a repeated signal counts as the same one. Wrappers such as timeout send a
// signal to the process and then to its group.
const repeatWindow = 100 * time.Millisecond

// catchSignals ends the context at Ctrl-C, TERM or a hang-up, and ends the
// process at a second Ctrl-C or TERM. A terminal that closes may send several hang-ups.
func catchSignals(ctx context.Context, stderr io.Writer) (_ context.Context, stop func()) {
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(stops, syscall.SIGHUP)
	}
	// Catching SIGPIPE turns a closed stdout into a failed write. It is not ignored, because tasks would inherit that.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-stops
		cancel()
		first := time.Now()
		for received := range stops {
			if received != syscall.SIGHUP && time.Since(first) > repeatWindow {
				// Writing may block, if nobody reads stderr.
				time.AfterFunc(time.Second, func() { os.Exit(exitFailure) })
				fmt.Fprintln(stderr, "\ngridbroker: quit without waiting. If a run was stopping, `gridbroker resume` settles its open leases")
				os.Exit(exitFailure)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(brokenPipes)
		signal.Stop(stops)
		close(stops)
	}
}
