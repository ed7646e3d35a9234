package attempt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// Only the task knows when its checkpoint files are whole. It says so by exiting at the signal, with a code that means "saved".
// From a task that does not, the files are taken only between two saves: see saver.steady.

const (
	// preemptionWindow is how long a task's exit waits for news that its job was signalled. The task may hear of that first.
	preemptionWindow = 250 * time.Millisecond
	// longestDelay is how long the signal waits for a save that is under way. Some programs never close their files.
	longestDelay = 2 * time.Second
	// signsOfLife is how many looks must find that a task has run since it wrote its files, to show that it is back at work.
	signsOfLife = 3
)

// savedCodes are the exit codes by which programs say that they have saved: success, EX_TEMPFAIL, and those of HTCondor and of OAR.
var savedCodes = []int{0, 75, 85, 99}

var errNothingWritten = failf("it wrote none of its checkpoint files")

// SaveRequest asks a task to save its work. With neither flag, the task is ended only once it has.
type SaveRequest struct {
	Grace time.Duration
	// Leaving says that it will be killed when the grace is over. Preempted says that the local manager may have signalled it too.
	Leaving, Preempted bool
}

// Save asks the task to save its work and end. A later request replaces an earlier one. It is safe to call during Run.
func (a *Attempt) Save(request SaveRequest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.request, a.requested = request, a.runner.clock()
	a.halted = a.halted || a.child == nil && request.Leaving
	a.nudge.Close()
}

// saver restores the checkpoint of one attempt, and takes the next. It runs on the attempt's goroutine.
type saver struct {
	attempt *Attempt
	ctx     context.Context
	root    *os.Root
	streams *streams
	signal  syscall.Signal
	// restored is the digest of the state that the attempt started from, if any.
	restored string
	// leavesFiles says that the workdir has checkpoint files already, which nothing may replace.
	leavesFiles bool
	// fileTime is the clock of the files, and started is by that.
	fileTime func() time.Time
	started  time.Time

	// These are the files as they were at the start, at the first request, at the signal, and at the latest look.
	atStart, atRequest, atSignal, latest stateFiles
	// kept is a checkpoint that was taken while the task ran.
	kept *packed
	// asked says that a request has been seen. From then on, problem says why there is no checkpoint yet.
	asked   bool
	problem error

	// listened says that some process was seen to catch the signal.
	listened bool
	// notice is nil until the signal is sent, at signalled. steadyThen says that no save was under way.
	notice     *process.Notice
	signalled  time.Duration
	steadyThen bool
	// stoppedAt is when the task was first seen to have acted on a signal, and ended says that it has then ended by itself.
	stoppedAt time.Duration
	ended     bool
	// activity is that of the latest look. lively counts the looks at which it changed, since the files last did.
	activity int64
	lively   int
}

// newSaver puts the task's checkpoint in place. It gives nil, whose methods do nothing, for a task that cannot save.
func (a *Attempt) newSaver(ctx context.Context, root *os.Root, streams *streams) (s *saver, err error) {
	checkpoint := a.runner.program.Checkpoint
	if checkpoint == nil {
		return nil, nil
	}
	s = &saver{attempt: a, ctx: ctx, root: root, streams: streams, signal: cmp.Or(unix.SignalNum("SIG"+string(checkpoint.Signal)), syscall.SIGTERM)}
	if from := a.task.Checkpoint; from.Checksum != "" {
		if err := s.restore(from); err != nil {
			return nil, fmt.Errorf("restore its checkpoint: %w", err)
		}
	}
	if s.fileTime, err = fileClock(a.runner.claim.Scratch()); err != nil {
		return nil, err
	}
	s.started = s.fileTime()
	s.atStart, err = a.findStateFiles(ctx, root)
	return s, err
}

// request gives the latest request, whose Grace is zero if there is none, and how long ago it was made.
func (s *saver) request() (SaveRequest, time.Duration) {
	a := s.attempt
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.request, a.runner.clock() - a.requested
}

// watch reads the task's streams and acts on requests, until the task has ended. It reports whether it was ended for a save.
func (s *saver) watch(child *process.Child) (interrupted bool) {
	if s == nil {
		return false
	}
	clock := s.attempt.runner.clock
	s.awaitRequest(child)
	for next, exitedAt := clock(), time.Duration(0); !s.streams.broken() && !s.attempt.isHalted(); s.streams.read(exitCheck) {
		if clock() < next {
			continue
		}
		began := clock()
		request, waited := s.request()
		exited := s.notice == nil && child.Exited()
		switch {
		case exited && !request.Preempted:
			exitedAt = cmp.Or(exitedAt, began)
			if began-exitedAt >= preemptionWindow {
				return false
			}
		case request.Grace > 0 && s.step(child, request, waited, exited):
			s.attempt.halt()
			return true
		}
		// A look at many files or processes must not take much of a core, nor must a long wait for the task's next save.
		next = clock() + max(exitCheck/2, min(4*(clock()-began), time.Second))
		if waited > request.Grace {
			next += min(waited/100, time.Second)
		}
	}
	return s.asked
}

// awaitRequest reads the streams, at no cost while the task is silent, until there is something to watch for.
func (s *saver) awaitRequest(child *process.Child) {
	a := s.attempt
	a.mu.Lock()
	if a.request == (SaveRequest{}) && !a.halted {
		if readEnd, writeEnd, err := newPipe(); err == nil {
			s.streams.nudge, a.nudge = readEnd, os.NewFile(uintptr(writeEnd), "nudge")
		}
	}
	a.mu.Unlock()
	for s.streams.nudge != closed && !s.streams.broken() && !child.Exited() {
		s.streams.await(indefinitely)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.nudge.Close()
}

// step looks at a task that has been asked to save, and reports whether to end it now.
func (s *saver) step(child *process.Child, request SaveRequest, waited time.Duration, exited bool) (end bool) {
	look := child.Look()
	files, err := s.attempt.findStateFiles(s.ctx, s.root)
	if !s.asked {
		s.asked, s.atRequest, s.problem = true, files, errNothingWritten
	}
	s.problem = cmp.Or(err, s.problem)
	if files.writtenSince(s.latest) {
		s.lively = 0
	} else if look.Activity != s.activity {
		s.lively++
	}
	s.latest, s.activity = files, look.Activity
	switch {
	case s.notice != nil && s.notice.Pending():
		return s.overstays(child, look, request)
	case s.notice != nil || exited && !look.Catches(s.signal):
		return s.hasEnded(look, request)
	}
	return s.beforeSignal(child, look, request, waited)
}

// beforeSignal takes the files of a task that saves unasked, and sends the signal when the time is right.
func (s *saver) beforeSignal(child *process.Child, look process.Look, request SaveRequest, waited time.Duration) (end bool) {
	fresh, listens := s.latest.writtenSince(s.atStart), look.Catches(s.signal)
	s.listened = s.listened || listens
	steady := !fresh || s.steady(look, 0)
	if !steady {
		s.problem = failf("its checkpoint files were still open or changing")
	}
	// With no hurry, a task that cannot be asked is ended just after its next save, and so loses no work.
	if fresh && steady && s.kept == nil && (listens || request.Leaving || s.latest.writtenSince(s.atRequest)) {
		steady = s.take(child)
	}
	switch {
	case !listens && s.kept != nil:
		return true
	case listens && (steady || waited >= min(request.Grace/4, longestDelay)), request.Leaving && waited >= request.Grace/2:
		s.notice, s.signalled, s.atSignal, s.steadyThen = child.Look().Notify(s.signal), s.attempt.runner.clock(), s.latest, steady
	}
	return false
}

// overstays takes the files of a task that has had the signal and runs on, once it seems to be back at its work.
func (s *saver) overstays(child *process.Child, look process.Look, request SaveRequest) (end bool) {
	waited := s.attempt.runner.clock() - s.signalled
	if !s.latest.writtenSince(s.atSignal) {
		return false
	}
	s.problem = failf("it had not finished saving when its grace of %s was over", units.FormatDuration(request.Grace))
	if waited >= request.Grace/2 && s.lively >= signsOfLife && s.steady(look, min(restOfMany, request.Grace/4)) && s.take(child) {
		return true
	}
	// It saves so often that it never rests.
	return waited >= request.Grace && s.kept != nil && s.lively < signsOfLife && !s.latest.rested(s.started, s.fileTime(), restOfMany)
}

// hasEnded gives helpers, such as the rest of a pipeline, a moment to finish after the program has.
func (s *saver) hasEnded(look process.Look, request SaveRequest) bool {
	now := s.attempt.runner.clock()
	s.stoppedAt = cmp.Or(s.stoppedAt, now)
	waited := now - s.stoppedAt
	if s.latest.openAmong(look.Writing, s.attempt.workingFolder()) {
		s.problem = failf("a process still had a checkpoint file open when its grace of %s was over", units.FormatDuration(request.Grace))
		return waited >= request.Grace
	}
	s.ended = look.Empty() || waited >= min(request.Grace/8, time.Second)
	return s.ended
}

// steady reports whether the files are closed, and have rested. Writers on other nodes cannot be seen.
func (s *saver) steady(look process.Look, rest time.Duration) bool {
	a := s.attempt
	beingWritten := s.latest.openAmong(look.Writing, a.workingFolder()) || s.latest.awaitsContent(s.atStart)
	return a.runner.program.Nodes <= 1 && a.task.Hosts == nil && !beingWritten && s.latest.rested(s.started, s.fileTime(), rest)
}

// take packs the files of a task that still runs, and keeps them if they stood still meanwhile. It reports whether they did.
func (s *saver) take(child *process.Child) (steady bool) {
	p, err := s.pack(s.latest)
	if err == errSameState {
		s.problem, s.atStart = err, s.latest
		return s.notice == nil
	}
	writing := child.Look().Writing
	after, unfound := s.attempt.findStateFiles(s.ctx, s.root)
	if after.writtenSince(s.latest) || s.latest.writtenSince(after) || after.openAmong(writing, s.attempt.workingFolder()) {
		err = errUnsteady
	}
	if s.problem = cmp.Or(err, unfound); s.problem != nil {
		p.discard()
		return false
	}
	s.kept.discard()
	s.kept = p
	return true
}

// finish gives an outcome the checkpoint of a task whose processes are gone, or says why there is none. An error is the site's.
func (s *saver) finish(child *process.Child, exit syscall.WaitStatus, outcome *Outcome) (err error) {
	if s == nil || !s.attempt.isHalted() || s.streams.broken() {
		return nil
	}
	if s.ended {
		s.problem = cmp.Or(s.takeAtExit(child, exit), s.problem)
	}
	switch {
	case s.kept != nil:
	case s.problem == nil:
		return nil
	case s.problem == errNothingWritten && !s.listened:
		outcome.Unsaved = fmt.Sprintf("%v, and none of its processes catches %s", s.problem, unix.SignalName(s.signal))
		return nil
	case isTaskFailure(s.problem):
		outcome.Unsaved = s.problem.Error()
		return nil
	default:
		return s.problem
	}
	sum, err := s.attempt.runner.claim.Keep(s.kept.draft)
	if err != nil {
		return err
	}
	outcome.Checkpoint, s.kept = wire.Checkpoint{Checksum: sum, Size: s.kept.size}, nil
	if s.notice != nil {
		outcome.SaveTime = s.attempt.runner.clock() - s.signalled
	}
	for _, each := range s.streams.both() {
		if each.size > 0 {
			outcome.Files = append(outcome.Files, each.excerpt())
		}
	}
	return nil
}

// takeAtExit packs the files of a task that has ended at the signal, if they are new and whole.
func (s *saver) takeAtExit(child *process.Child, exit syscall.WaitStatus) error {
	// The task has saved in time, so the copy goes on for as long as the worker stays.
	s.ctx = context.WithoutCancel(s.ctx)
	files, err := s.attempt.findStateFiles(s.ctx, s.root)
	if err != nil || !files.writtenSince(s.atStart) {
		return err
	}
	if err := s.checkExits(child, exit); err != nil {
		return err
	}
	p, err := s.pack(files)
	if err == nil {
		s.kept.discard()
		s.kept = p
	}
	return err
}

func (s *saver) close() {
	if s != nil {
		s.kept.discard()
	}
}

// checkExits gives nil if the way in which the task's programs ended shows that its files are whole.
func (s *saver) checkExits(child *process.Child, exit syscall.WaitStatus) error {
	request, waited := s.request()
	statuses := []syscall.WaitStatus{exit}
	if s.notice != nil {
		statuses = s.notice.Exits(exit)
	}
	if request.Preempted {
		// Its shell may have died of the manager's signal, and its program have saved, before the worker heard.
		statuses = append(statuses, child.OrphanExits(time.Now().Add(-waited-preemptionWindow))...)
	}
	saved := false
	for _, status := range statuses {
		switch code, failure := describeExit(status, ""); {
		case slices.Contains(savedCodes, code):
			saved = true
		case code == exitSignalled+int(s.signal), request.Preempted && code == exitSignalled+int(syscall.SIGTERM):
		default:
			return failf("it ended with %s after the signal, so its checkpoint files may be half-written; it should exit with 0 once it has saved", failure)
		}
	}
	// A program may save and then die of the signal. But one that also saves unasked may have died in the middle of that.
	if !saved && (s.kept != nil || !s.steadyThen || request.Preempted) {
		return failf("the signal killed it, so its checkpoint files may be half-written; it should catch %s, save, and exit with 0", unix.SignalName(s.signal))
	}
	return nil
}
