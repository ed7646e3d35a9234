package batch

import (
	"context"
	"time"
)

// spacing keeps the commands of one call to a driver apart.
type spacing struct {
	gap, timeout time.Duration
	// alarm ends the call. It stands still between commands.
	alarm *time.Timer
	// next is the earliest start of the next command.
	next time.Time
}

type spacingKey struct{}

// WithSpacing gives the context for one call to a driver. Each command that runs under it starts at least
// gap after the last has ended. The context ends once the call, or its latest command, has taken timeout.
func WithSpacing(ctx context.Context, gap, timeout time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &spacing{gap: gap, timeout: timeout, alarm: time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })}
	return context.WithValue(ctx, spacingKey{}, s), func() {
		s.alarm.Stop()
		cancel(nil)
	}
}

// RunWithin is like Run, with a timeout that begins once the command has its turn.
func RunWithin(ctx context.Context, timeout time.Duration, words ...string) (string, error) {
	awaitTurn(ctx)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return Run(ctx, words...)
}

// awaitTurn returns when a command may start, or ctx has ended.
func awaitTurn(ctx context.Context) {
	s, spaced := ctx.Value(spacingKey{}).(*spacing)
	if !spaced {
		return
	}
	s.alarm.Stop()
	select {
	case <-time.After(time.Until(s.next)):
	case <-ctx.Done():
	}
	s.alarm.Reset(s.timeout)
}

// endTurn notes that a command has ended.
func endTurn(ctx context.Context) {
	if s, spaced := ctx.Value(spacingKey{}).(*spacing); spaced {
		s.next = time.Now().Add(s.gap)
	}
}
