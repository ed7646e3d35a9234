package channel

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/monitor"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// FrameSize is the most data that a frame holds.
	FrameSize = 32 << 10
	// window is how much an end may have sent that the other has not taken. frameCost counts for each frame.
	window, frameCost = 256 << 10, 128
	// beatInterval is how often an end with nothing to say shows that it lives.
	beatInterval = api.SessionTimeout / 10
)

// ErrSilent ends a session whose other end has stopped answering.
var ErrSilent = Closed("there has been no answer for " + units.FormatDuration(api.SessionTimeout))

// End is one end of a session. It is safe for concurrent use, and the zero value is ready for Run.
type End struct {
	monitor monitor.Monitor
	// own is the message that says what this end has sent and taken, and peer the latest from the other end.
	own, peer api.SessionMessage
	// untaken is the cost of own's frames.
	untaken int
	heard   time.Time
	// closed is the reason why Run has returned.
	closed error
}

// Run keeps this end in touch with the other, which a line leads to. It returns the reason why it no longer can.
func (e *End) Run(ctx context.Context, line Line) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e.monitor.Change(func() { e.heard = time.Now() })
	go func() { stop(e.beat(ctx)) }()
	err := Join(ctx, endLine{e}, line)
	e.monitor.Change(func() { e.closed = err })
	return err
}

func (e *End) beat(ctx context.Context) (err error) {
	for beats := time.Tick(beatInterval); ; {
		e.monitor.Change(func() {
			e.own.Version++
			if time.Since(e.heard) > api.SessionTimeout {
				err = ErrSilent
			}
		})
		if err != nil {
			return err
		}
		select {
		case <-beats:
		case <-ctx.Done():
			return nil
		}
	}
}

// Send queues a frame, and waits while the other end is a whole window behind. It keeps no part of the frame's data.
func (e *End) Send(ctx context.Context, frame api.Frame) (err error) {
	if len(frame.Data) > FrameSize {
		return errors.New("a frame holds at most " + units.Bytes(FrameSize).String())
	}
	frame.Data = slices.Clone(frame.Data)
	waitErr := e.monitor.When(ctx, func() bool { return e.untaken < window || e.closed != nil }, func() {
		if err = e.closed; err == nil {
			e.own.Version, e.own.Frames, e.untaken = e.own.Version+1, append(e.own.Frames, frame), e.untaken+cost(frame)
		}
	})
	return errors.Join(waitErr, err)
}

func cost(frame api.Frame) int { return frameCost + len(frame.Data) }

// SendAll sends what a reader gives as one stream, up to its end. It gives the reader's error, or that of Send.
func (e *End) SendAll(ctx context.Context, stream api.Stream, source io.Reader) error {
	for buffer := make([]byte, FrameSize); ; {
		count, err := source.Read(buffer)
		if count > 0 {
			if err := e.Send(ctx, api.Frame{Stream: stream, Data: buffer[:count]}); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Receive waits for frames, and takes all that have come. It fails only once none is left.
func (e *End) Receive(ctx context.Context) (frames []api.Frame, err error) {
	waitErr := e.monitor.When(ctx, func() bool { return len(e.arrived()) > 0 || e.closed != nil }, func() {
		if frames = e.arrived(); len(frames) == 0 {
			err = e.closed
			return
		}
		e.own.Version, e.own.Received = e.own.Version+1, e.own.Received+int64(len(frames))
	})
	return frames, errors.Join(waitErr, err)
}

// arrived gives the frames that have come and are not yet taken.
func (e *End) arrived() []api.Frame {
	taken := e.own.Received - e.peer.After
	if taken < 0 || taken > int64(len(e.peer.Frames)) {
		return nil // The other end has broken the rules.
	}
	return e.peer.Frames[taken:]
}

// Answered reports whether any message has come from the other end.
func (e *End) Answered() (answered bool) {
	e.monitor.Change(func() { answered = e.peer.Version > 0 })
	return answered
}

// Flush waits until the other end has taken every frame, or never will.
func (e *End) Flush(ctx context.Context) {
	_ = e.monitor.When(ctx, func() bool { return len(e.own.Frames) == 0 || e.closed != nil }, func() {})
}

// endLine is the Line to an End in this process.
type endLine struct{ *End }

func (e endLine) Put(_ context.Context, message api.SessionMessage) error {
	e.monitor.Change(func() {
		e.peer, e.heard = message, time.Now()
		for e.own.After < message.Received && len(e.own.Frames) > 0 {
			e.own.After, e.untaken, e.own.Frames = e.own.After+1, e.untaken-cost(e.own.Frames[0]), e.own.Frames[1:]
		}
	})
	return nil
}

func (e endLine) Await(ctx context.Context, after int64) (message api.SessionMessage, _ error) {
	err := e.monitor.When(ctx, func() bool { return e.own.Version > after }, func() { message = e.own })
	return message, err
}
