package channel

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// shakyLine leads to an End. It is slow, and fails calls before or after they have had their effect.
type shakyLine struct {
	Line
	cut atomic.Bool
	// largest is the most data that a message has held.
	largest atomic.Int64
}

func (l *shakyLine) fails() bool {
	time.Sleep(rand.N(50 * time.Millisecond))
	return l.cut.Load() || rand.N(4) == 0
}

func (l *shakyLine) Put(ctx context.Context, message api.SessionMessage) error {
	size := 0
	for _, frame := range message.Frames {
		size += len(frame.Data)
	}
	l.largest.Store(max(l.largest.Load(), int64(size)))
	if l.fails() || l.Line.Put(ctx, message) != nil || l.fails() {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (l *shakyLine) Await(ctx context.Context, after int64) (api.SessionMessage, error) {
	message, err := l.Line.Await(ctx, after)
	if l.fails() {
		return api.SessionMessage{}, io.ErrUnexpectedEOF
	}
	return message, err
}

func connect(t *testing.T) (near, far *End, line *shakyLine) {
	near, far = new(End), new(End)
	line = &shakyLine{Line: endLine{far}}
	ctx, stop := context.WithCancel(context.Background())
	go near.Run(ctx, line)
	far.heard = time.Now()
	go far.beat(ctx)
	t.Cleanup(func() {
		stop()
		time.Sleep(time.Second)
	})
	return near, far, line
}

func TestFramesArriveOnceAndInOrderOverAShakyLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far, line := connect(t)
		content := make([]byte, 8*window)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		go near.SendAll(t.Context(), api.Stdin, bytes.NewReader(content))
		go far.SendAll(t.Context(), api.Stdout, bytes.NewReader(content))
		// A reader that takes nothing for a long time holds the sender back, and does not end the session.
		time.Sleep(10 * api.SessionTimeout)
		for _, end := range []*End{far, near} {
			var got []byte
			for len(got) < len(content) {
				frames, err := end.Receive(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				for _, frame := range frames {
					got = append(got, frame.Data...)
				}
			}
			if !bytes.Equal(got, content) {
				t.Error("the stream has changed on its way")
			}
		}
		near.Flush(t.Context())
		if largest := line.largest.Load(); largest > window+FrameSize {
			t.Errorf("a message held %d bytes", largest)
		}
	})
}

func TestSilenceEndsASessionAfterWhatHasArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far, line := connect(t)
		_ = far.Send(t.Context(), api.Frame{Data: []byte("last")})
		time.Sleep(api.SessionTimeout / 2)
		line.cut.Store(true)
		time.Sleep(2 * api.SessionTimeout)
		if frames, err := near.Receive(t.Context()); len(frames) != 1 || err != nil {
			t.Errorf("got %v, %v", frames, err)
		}
		if _, err := near.Receive(t.Context()); !errors.Is(err, ErrSilent) || !errors.Is(near.Send(t.Context(), api.Frame{}), ErrSilent) {
			t.Errorf("got %v", err)
		}
	})
}
