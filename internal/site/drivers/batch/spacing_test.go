package batch

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitingForATurnDoesNotUseUpTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const gap, timeout = 5 * time.Minute, 2 * time.Minute
		ctx, stop := WithSpacing(t.Context(), gap, timeout)
		defer stop()
		began := time.Now()
		endTurn(ctx)
		awaitTurn(ctx)
		if time.Since(began) != gap || ctx.Err() != nil {
			t.Fatalf("the next command starts after %v, with %v", time.Since(began), ctx.Err())
		}
		<-ctx.Done()
		if time.Since(began) != gap+timeout || !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			t.Errorf("it is ended after %v, with %v", time.Since(began), context.Cause(ctx))
		}
	})
}
