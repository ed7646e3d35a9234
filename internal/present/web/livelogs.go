package web

import (
	"context"
	"errors"
	"fmt"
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
	mutex     sync.Mutex
	followers map[followedAttempt]*follower
}

type followedAttempt struct {
	token, application string
	task, attempt      int
}

type follower struct {
	began time.Time
	idle  *time.Timer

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
	f, err := l.follower(options, attempt)
	if err != nil {
		return liveOutput{Problem: err.Error()}
	}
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

func (l *liveLogs) follower(options Options, attempt followedAttempt) (*follower, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if f := l.followers[attempt]; f != nil {
		f.idle.Reset(followerIdleTime)
		return f, nil
	}
	own := 0
	for other := range l.followers {
		if other.token == attempt.token {
			own++
		}
	}
	if own >= followersPerToken {
		return nil, fmt.Errorf("you follow %d tasks already, which is the limit; this one starts soon after you leave the page of another", own)
	}
	ctx, stop := context.WithCancel(context.Background())
	f := &follower{began: time.Now()}
	f.idle = time.AfterFunc(followerIdleTime, func() {
		stop()
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if l.followers[attempt] == f {
			delete(l.followers, attempt)
		}
	})
	if l.followers == nil {
		l.followers = map[followedAttempt]*follower{}
	}
	l.followers[attempt] = f
	go f.run(ctx, options, attempt)
	return f, nil
}

// run follows the attempt to its end, over as many sessions as that takes.
func (f *follower) run(ctx context.Context, options Options, attempt followedAttempt) {
	for {
		err := f.follow(ctx, options, attempt)
		f.monitor.Change(func() { f.problem = err })
		if err == nil || !pause(ctx, reopenPause) {
			return
		}
	}
}

func (f *follower) follow(ctx context.Context, options Options, attempt followedAttempt) error {
	broker, done, err := options.Connect(ctx, attempt.token, false)
	if err != nil {
		return err
	}
	defer done()
	session, err := broker.OpenSession(ctx, attempt.application, attempt.task, api.SessionRequest{Output: &api.OutputRequest{Follow: true, Last: logTailSize}})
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
