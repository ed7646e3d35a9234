package attempt

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/monitor"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
)

const (
	// exitCheck is how late a task's exit is noticed when something that it forked holds its pipes open.
	exitCheck    = 50 * time.Millisecond
	indefinitely = time.Hour
	// readSize is what a pipe holds by default.
	readSize = 64 << 10
	// maxLastReads empties the largest pipe, and stops short of following a writer that survives.
	maxLastReads = 32
	// closed is a descriptor that poll passes over.
	closed = -1
)

// streams are a task's stdout and stderr. They are pipes, so that a task that
// prints without end fills no disk, and they are read on the attempt's own
// goroutine, so that a short task costs no switch of threads.
type streams struct {
	stdout, stderr stream
	// child, if set, is the process that writes them. exitSignal and nudge each end one wait for output, and are then closed.
	child             *process.Child
	exitSignal, nudge int
	buffer            []byte
	// err is the first failure to keep what was read.
	err error
	// monitor guards each change of the transcripts, and ended, against the sessions that read them.
	monitor monitor.Monitor
	ended   bool
}

type stream struct {
	readEnd, writeEnd int
	transcript
}

func openStreams(scratch string) (*streams, error) {
	s := &streams{
		exitSignal: closed, nudge: closed,
		stdout: stream{closed, closed, stdoutTranscript(scratch)},
		stderr: stream{closed, closed, stderrTranscript(scratch)},
	}
	for _, each := range s.both() {
		readEnd, writeEnd, err := newPipe()
		if err != nil {
			s.close()
			return nil, fmt.Errorf("make a pipe: %w", err)
		}
		each.readEnd, each.writeEnd = readEnd, writeEnd
	}
	return s, nil
}

func (s *streams) both() [2]*stream { return [...]*stream{&s.stdout, &s.stderr} }

// follow reads until both streams end, or the task has exited.
func (s *streams) follow(exited func() bool) {
	for s.open() {
		s.await(indefinitely)
		if s.open() && exited() {
			break
		}
	}
}

// await takes in what comes next. It returns soon after the child's exit or a nudge, and at the latest after some time.
func (s *streams) await(longest time.Duration) {
	if s.exitSignal != closed {
		s.read(longest)
	} else if silent := !s.read(min(longest, exitCheck)); silent && s.child != nil {
		// A short task is spared this call, and a long one all further checks.
		if descriptor, err := s.child.ExitSignal(); err == nil {
			s.exitSignal = descriptor
		}
		s.child = nil
	}
}

// broken reports whether what the task prints can no longer be kept, so that it must be stopped.
func (s *streams) broken() bool { return s.err != nil || s.stdout.isCut() }

func (s *streams) open() bool {
	return !s.broken() && (s.stdout.readEnd != closed || s.stderr.readEnd != closed)
}

// read takes in what comes within a time, and reports whether to expect more at once.
func (s *streams) read(within time.Duration) bool {
	var polled [4]unix.PollFd
	ends := [...]*int{&s.stdout.readEnd, &s.stderr.readEnd, &s.exitSignal, &s.nudge}
	for i, end := range ends {
		polled[i] = unix.PollFd{Fd: int32(*end), Events: unix.POLLIN}
	}
	ready, err := unix.Poll(polled[:], int(within.Milliseconds()))
	if err == unix.EINTR {
		return true
	} else if err != nil {
		s.err = fmt.Errorf("wait for output: %w", err)
		return false
	}
	for i, end := range ends {
		if both := s.both(); i < len(both) && polled[i].Revents&unix.POLLIN != 0 {
			s.err = cmp.Or(s.err, s.readFrom(both[i]))
		} else if polled[i].Revents != 0 {
			closeEnd(end)
		}
	}
	return ready > 0
}

func (s *streams) readFrom(from *stream) error {
	if s.buffer == nil {
		s.buffer = make([]byte, readSize)
	}
	switch length, err := unix.Read(from.readEnd, s.buffer); {
	case err == unix.EINTR:
	case err != nil:
		return fmt.Errorf("read %s: %w", from.name, err)
	case length == 0:
		closeEnd(&from.readEnd)
	default:
		return s.add(from, s.buffer[:length])
	}
	return nil
}

func (s *streams) add(to *stream, text []byte) (err error) {
	s.monitor.Change(func() { err = to.add(text) })
	return err
}

// drain reads what an ended task left in its pipes.
func (s *streams) drain() {
	for range maxLastReads {
		if !s.open() || !s.read(0) {
			break
		}
	}
}

// finish stores the streams that are not empty.
func (s *streams) finish(claim *spool.Claim) (files []api.File, _ error) {
	for _, each := range s.both() {
		if s.err == nil && each.size > 0 {
			var file api.File
			s.monitor.Change(func() { file, s.err = each.store(claim) })
			files = append(files, file)
		}
	}
	return files, s.err
}

// note adds a line of the worker's own to stderr.
func (s *streams) note(text string) {
	s.err = cmp.Or(s.err, s.add(&s.stderr, []byte("[gridbroker: "+text+"]\n")))
}

func (s *streams) lastErrorLine() string { return s.stderr.lastLine() }

func (s *streams) closeWriteEnds() {
	closeEnd(&s.stdout.writeEnd)
	closeEnd(&s.stderr.writeEnd)
}

func (s *streams) close() {
	s.closeWriteEnds()
	closeEnd(&s.exitSignal)
	closeEnd(&s.nudge)
	for _, each := range s.both() {
		closeEnd(&each.readEnd)
		each.discard()
	}
	s.monitor.Change(func() { s.ended = true })
}

func closeEnd(end *int) {
	if *end != closed {
		_ = unix.Close(*end) // A pipe has nothing to flush.
		*end = closed
	}
}
