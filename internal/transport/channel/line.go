package channel

import (
	"context"
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// retryPause is the wait after a failure that may pass.
const retryPause = 200 * time.Millisecond

// Line is a way to one end of a session. Its two methods are called at the same time.
// An error for which [IsClosed] holds is final, and after any other the call is repeated.
type Line interface {
	// Put passes on a message for that end.
	Put(ctx context.Context, message api.SessionMessage) error
	// Await gives that end's latest message, once its version is above after. It may give up, with a zero message.
	Await(ctx context.Context, after int64) (api.SessionMessage, error)
}

// Closed gives the error of a session that has ended for a reason.
func Closed(reason string) error { return &api.Error{Code: api.CodeNotFound, Message: reason} }

// IsClosed reports whether an error says that a session has ended, or may no longer be used.
func IsClosed(err error) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && refusal.Code != api.CodeUnavailable && refusal.Code != api.CodeInternal
}

// ErrUnknown is the error of a session that is over, or never was.
var ErrUnknown = Closed("the broker no longer has the session")

// Nowhere is the line of such a session.
type Nowhere struct{}

func (Nowhere) Put(context.Context, api.SessionMessage) error { return ErrUnknown }

func (Nowhere) Await(context.Context, int64) (api.SessionMessage, error) {
	return api.SessionMessage{}, ErrUnknown
}

// Join passes the messages of each line to the other, until one is closed or ctx ends. It gives the cause.
func Join(ctx context.Context, a, b Line) error {
	ctx, stop := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		stop(forward(ctx, a, b))
	}()
	stop(forward(ctx, b, a))
	<-done
	return context.Cause(ctx)
}

func forward(ctx context.Context, from, to Line) error {
	for passed := int64(0); ctx.Err() == nil; {
		message, err := from.Await(ctx, passed)
		if err == nil && message.Version > passed {
			if err = to.Put(ctx, message); err == nil {
				passed = message.Version
			}
		}
		if IsClosed(err) {
			return err
		} else if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
		}
	}
	return ctx.Err()
}
