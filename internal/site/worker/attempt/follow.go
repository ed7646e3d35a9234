package attempt

import (
	"context"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/units"
)

// sendOutput sends what the task prints. It reads the transcripts, so a slow user never holds up the task.
func (a *Attempt) sendOutput(ctx context.Context, request api.OutputRequest, user *channel.End) api.SessionEnd {
	var s *streams
	_ = a.access.When(ctx, func() bool { return a.access.settled() || !request.Follow }, func() { s = a.access.streams })
	if s == nil {
		return api.SessionEnd{}
	}
	start := request.After
	if request.OfEarlier {
		start = api.Offsets{Stdout: min(start.Stdout, s.stdout.earlier), Stderr: min(start.Stderr, s.stderr.earlier)}
	}
	_ = user.Send(ctx, api.Frame{Start: &start}) // If the user has left, the next one fails too.
	sent, last := [...]units.Bytes{start.Stdout, start.Stderr}, [...]units.Bytes{units.MaxBytes, units.MaxBytes}
	if !request.Follow {
		s.monitor.Change(func() { last = [...]units.Bytes{s.stdout.size, s.stderr.size} })
	}
	behind := func(i int) bool { return sent[i] < min(s.both()[i].size, last[i]) }
	for buffer := make([]byte, 2*channel.FrameSize); ; {
		var frames []api.Frame
		var err error
		_ = s.monitor.When(ctx, func() bool { return behind(0) || behind(1) || s.ended || !request.Follow }, func() {
			for i, each := range s.both() {
				if behind(i) && err == nil {
					var frame api.Frame
					from := sent[i]
					if request.Last > 0 {
						from = max(from, each.size-request.Last)
					}
					frame, err = each.frameAt(a.runner.claim, from, buffer[i*channel.FrameSize:][:channel.FrameSize])
					frame.Skipped += from - sent[i]
					frames, sent[i] = append(frames, frame), sent[i]+frame.Skipped+units.Bytes(len(frame.Data))
				}
			}
		})
		for i := 0; err == nil && i < len(frames); i++ {
			err = user.Send(ctx, frames[i])
		}
		if err != nil {
			return api.SessionEnd{Failure: fmt.Sprintf("its output cannot be read: %v", err)}
		}
		if len(frames) == 0 {
			return api.SessionEnd{}
		}
	}
}

// frameAt reads the stream from an offset that is below its size, or from the first byte after it that is kept.
func (t *transcript) frameAt(claim *spool.Claim, offset units.Bytes, buffer []byte) (api.Frame, error) {
	frame, tailStart := api.Frame{Stream: api.Stream(t.name)}, t.size-units.Bytes(len(t.tail))
	if offset >= min(tailStart, t.keptStart) {
		frame.Skipped = max(tailStart-offset, 0)
		frame.Data = buffer[:copy(buffer, t.tail[offset+frame.Skipped-tailStart:])]
		return frame, nil
	}
	frame.Data = buffer[:min(units.Bytes(len(buffer)), min(t.size, t.keptStart)-offset)]
	if t.draft != nil {
		_, err := t.draft.ReadAt(frame.Data, int64(offset))
		return frame, err
	}
	file, err := claim.OpenFile(t.checksum)
	if err != nil {
		return frame, err
	}
	defer file.Close()
	_, err = file.ReadAt(frame.Data, int64(offset))
	return frame, err
}
