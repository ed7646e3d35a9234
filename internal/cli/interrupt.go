package cli

import "context"

// readInput runs a reader of the user's files, which may take long or wait on a pipe. Its errors are the user's to mend.
func readInput[T any](ctx context.Context, read func() (T, error)) (T, error) {
	return unlessInterrupted(ctx, func() (T, error) {
		result, err := read()
		return result, badInput(err)
	})
}

// unlessInterrupted stops waiting for work that cannot be cancelled, which then ends with the process.
func unlessInterrupted[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
