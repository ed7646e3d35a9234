package parallel

import (
	"context"
	"errors"
	"testing"
)

func TestTransfersOverlapUntilOneFails(t *testing.T) {
	failure := errors.New("refused")
	items := append([]error{nil, nil, failure}, make([]error, 100)...)
	err := Transfer(t.Context(), items, func(ctx context.Context, err error) error {
		if err == nil {
			<-ctx.Done()
			return ctx.Err()
		}
		return err
	})
	if err != failure {
		t.Errorf("got %v", err)
	}
}

func TestTransfersThatWereNotMadeAreNoSuccess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Transfer(ctx, []int{1}, func(context.Context, int) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
