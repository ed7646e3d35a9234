package web

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/monitor"
	"github.com/gridbroker/gridbroker/internal/base/tail"
)

const (
	// followersPerToken leaves most of an account's sessions to its shells and its `logs --follow`.
	followersPerToken = 8
	// followerIdleTime is how long a follower goes on after a page last asked for its text.
	followerIdleTime = 15 * time.Second
	// firstOutputWait is how long a page waits for a new follower. What comes later is in the next refresh.
	firstOutputWait = time.Second
	// followerPause lies between two reads. The worker skips ahead meanwhile, so a flood of output costs little.
	followerPause = 500 * time.Millisecond
	// reopenPause lies between two tries at a session.
	reopenPause = 2 * time.Second
)

// liveLogs follows the running tasks whose pages are open. Reaching a worker can take longer than a page may
// wait, so each follower keeps its session between the refreshes.
type liveLogs struct {
	mutex sync.Mutex
	// recent has the one that was used last at its end.
	recent []*follower
}

type followedAttempt struct {
	token, application string
	task, attempt      int
}

type follower struct {
	attempt followedAttempt
	began   time.Time
	// ctx ends when the follower is no longer wanted.
	ctx  context.Context
	stop context.CancelFunc
	idle *time.Timer

	monitor monitor.Monitor
	// streams is nil until the worker has answered.
	streams map[api.Stream]*liveStream
	problem error
}

type liveStream struct {
	end tail.Buffer
	// size counts the bytes in end since the last gap, and skipped says that there was a gap.
	size    int
	skipped bool
}

// liveOutput is what a running task has printed so far.
type liveOutput struct {
	Logs []taskLog
	// Answered says that the task's worker has been heard from. Problem says why it is not heard now.
	Answered bool
	Problem  string
}

// read gives the output of an attempt, and starts to follow it if need be.
func (l *liveLogs) read(ctx context.Context, options Options, attempt followedAttempt) (output liveOutput) {
	f := l.follower(options, attempt)
	ctx, stop := context.WithDeadline(ctx, f.began.Add(firstOutputWait))
	defer stop()
	_ = f.monitor.When(ctx, func() bool { return len(f.streams) > 0 || f.problem != nil }, func() {})
	f.monitor.Change(func() {
		output.Answered = f.streams != nil
		if f.problem != nil {
			output.Problem = f.problem.Error()
		}
		for _, name := range []api.Stream{api.Stdout, api.Stderr} {
			if s := f.streams[name]; s != nil {
				output.Logs = append(output.Logs, newTaskLog(string(name), s.end.String(), s.skipped || s.size > s.end.Size))
			}
		}
	})
	return output
}

// follower gives that of an attempt. A new one takes the place of the token's least recently used, if it has too many.
func (l *liveLogs) follower(options Options, attempt followedAttempt) *follower {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.recent = slices.DeleteFunc(l.recent, func(f *follower) bool { return f.ctx.Err() != nil })
	if at := slices.IndexFunc(l.recent, func(f *follower) bool { return f.attempt == attempt }); at >= 0 {
		f := l.recent[at]
		f.idle.Reset(followerIdleTime)
		l.recent = append(slices.Delete(l.recent, at, at+1), f)
		return f
	}
	if own := slices.DeleteFunc(slices.Clone(l.recent), func(f *follower) bool { return f.attempt.token != attempt.token }); len(own) >= followersPerToken {
		own[0].stop()
	}
	f := &follower{attempt: attempt, began: time.Now()}
	f.ctx, f.stop = context.WithCancel(context.Background())
	f.idle, l.recent = time.AfterFunc(followerIdleTime, f.stop), append(l.recent, f)
	go f.run(options)
	return f
}

// run follows the attempt to its end, over as many sessions as that takes.
func (f *follower) run(options Options) {
	for {
		err := f.follow(f.ctx, options)
		f.monitor.Change(func() { f.problem = err })
		if err == nil || !pause(f.ctx, reopenPause) {
			return
		}
	}
}

func (f *follower) follow(ctx context.Context, options Options) error {
	broker, done, err := options.Connect(ctx, f.attempt.token, false)
	if err != nil {
		return err
	}
	defer done()
	session, err := broker.OpenSession(ctx, f.attempt.application, f.attempt.task, api.SessionRequest{Output: &api.OutputRequest{Follow: true, Last: logTailSize}})
	if err != nil {
		return err
	}
	defer session.Close()
	for {
		frames, err := session.Receive(ctx)
		if err != nil {
			return err
		}
		f.take(frames)
		if end := frames[len(frames)-1].End; end != nil && end.Failure != "" {
			return errors.New(end.Failure)
		} else if end != nil {
			return nil
		}
		pause(ctx, followerPause)
	}
}

func (f *follower) take(frames []api.Frame) {
	f.monitor.Change(func() {
		f.problem = nil
		for _, frame := range frames {
			if frame.Start != nil || f.streams == nil {
				f.streams = map[api.Stream]*liveStream{}
			}
			if len(frame.Data) == 0 {
				continue
			}
			if f.streams[frame.Stream] == nil || frame.Skipped > 0 {
				f.streams[frame.Stream] = &liveStream{end: tail.Buffer{Size: int(logTailSize)}, skipped: frame.Skipped > 0}
			}
			s := f.streams[frame.Stream]
			written, _ := s.end.Write(frame.Data)
			s.size += written
		}
	})
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
