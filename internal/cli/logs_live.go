package cli

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// sessionError is a session that was cut off, or could not be served.
type sessionError struct{ error }

// receiveStreams writes out what a session brings, up to its end.
func receiveStreams(ctx context.Context, session *client.Session, write func(api.Frame) error) (api.SessionEnd, error) {
	for {
		frames, err := session.Receive(ctx)
		if err != nil && ctx.Err() == nil {
			err = sessionError{err}
		}
		if err != nil {
			return api.SessionEnd{}, err
		}
		for _, frame := range frames {
			if frame.End != nil {
				return *frame.End, nil
			}
			if err := write(frame); err != nil {
				return api.SessionEnd{}, err
			}
		}
	}
}

// readLiveLog gives a running task's log what the task has printed so far.
func (c *cli) readLiveLog(ctx context.Context, broker *client.Client, query logQuery, log *taskLog) error {
	session, err := broker.OpenSession(ctx, query.id, query.last, api.SessionRequest{Output: &api.OutputRequest{}})
	if err != nil {
		return err
	}
	defer session.Close()
	streams := map[api.Stream]*logStream{api.Stdout: &log.stdout, api.Stderr: &log.stderr}
	end, err := receiveStreams(ctx, session, func(frame api.Frame) error {
		c.noteSkipped(frame)
		if stream := streams[frame.Stream]; stream != nil {
			return stream.add(frame.Data)
		}
		return nil
	})
	if err == nil && end.Failure != "" {
		err = sessionError{errors.New(end.Failure)}
	}
	return err
}

func (c *cli) noteSkipped(frame api.Frame) {
	if frame.Skipped > 0 {
		c.notef("[gridbroker: %s of %s are left out here; only its start and its end are kept]", frame.Skipped, frame.Stream)
	}
}

// printedStream is how much of an attempt's stream has been printed.
type printedStream struct {
	to   io.Writer
	size units.Bytes
	// checksum covers what follows the offset checked.
	checked  units.Bytes
	checksum uint32
}

func (p *printedStream) Write(text []byte) (int, error) {
	p.size, p.checksum = p.size+units.Bytes(len(text)), crc32.Update(p.checksum, crc32.IEEETable, text)
	return p.to.Write(text)
}

// restOf gives what a stored stream has beyond that, or nil if it begins with something else.
func (p *printedStream) restOf(stored logStream) io.Reader {
	rest, start := io.NewSectionReader(stored.content, int64(p.checked), max(stored.size-int64(p.checked), 0)), crc32.NewIEEE()
	if _, err := io.CopyN(start, rest, int64(p.size-p.checked)); err != nil || start.Sum32() != p.checksum {
		return nil
	}
	return rest
}

// outputFollower prints one task's output as it comes. Sessions bring it while an attempt runs, and the stored
// result has whatever they missed.
type outputFollower struct {
	*cli
	query logQuery
	// quiet leaves out the notes on why nothing is printed.
	quiet bool
	// current is the attempt that is being printed. drained says that its worker has sent all of it.
	current        api.Session
	drained        bool
	stdout, stderr printedStream
	// ofEarlier says that those two still count an earlier attempt's output, with which this one may begin.
	// saved says that the task has been seen with a checkpoint.
	ofEarlier, saved bool
	// stored counts the attempts that have ended, and of which nothing more will be printed.
	stored   int
	lastNote string
	lost     results.IncompleteError
}

// followOutput prints the output of a task that has not finished, until it has.
func (c *cli) followOutput(ctx context.Context, query logQuery, task api.Task) error {
	f := &outputFollower{cli: c, query: query, stored: task.Attempts}
	f.startAt(api.Offsets{})
	for {
		over, err := callWithRetry(ctx, c, func(broker *client.Client) (bool, error) { return f.step(ctx, broker) })
		if _, cutOff := errors.AsType[sessionError](err); cutOff {
			c.log.Debug().Err(err).Msg("the task's output was cut off")
		} else if err != nil || over {
			return errors.Join(err, f.lost.Err())
		}
		if err := sleep(ctx, slowestPoll/2); err != nil {
			return err
		}
	}
}

// step prints what there is to print now, and reports whether no more can come.
func (f *outputFollower) step(ctx context.Context, broker *client.Client) (over bool, err error) {
	// The session is opened first, so that the end of an attempt is always seen before the next one is printed.
	var session *client.Session
	var refusal error
	if !f.drained {
		request := api.OutputRequest{After: api.Offsets{Stdout: f.stdout.size, Stderr: f.stderr.size}, OfEarlier: f.ofEarlier, Follow: true}
		if session, refusal = broker.OpenSession(ctx, f.query.id, f.query.last, api.SessionRequest{Output: &request}); refusal == nil {
			defer session.Close()
		} else if !isConflict(refusal) {
			return false, refusal
		}
	}
	status, err := broker.Status(ctx, f.query.id)
	if err != nil {
		return false, err
	}
	task, err := f.printStored(ctx, broker)
	switch {
	case err != nil || hasFinished(task):
		return true, err
	case session != nil && session.Attempt > f.stored:
		return false, f.printLive(ctx, session, task)
	case !f.isActive(status):
		f.noteOnce(fmt.Sprintf("Task %s has not finished: its state is %s.", display.TaskID(task), task.State))
		return true, nil
	case task.State == api.TaskWaiting:
		f.noteOnce("Task " + display.TaskID(task) + " waits for its turn.")
	case status.SilentLeases > 0 && refusal != nil:
		f.noteOnce("Waiting: " + refusal.Error() + ".")
	}
	return false, nil
}

func (f *outputFollower) noteOnce(text string) {
	if text != f.lastNote && !f.quiet {
		f.notef("%s", text)
	}
	f.lastNote = text
}

// begin goes over to another attempt, and says so unless it is the task's first.
func (f *outputFollower) begin(attempt api.Session, task api.Task) {
	if attempt.Attempt > 1 || f.current.Attempt > 0 {
		f.notef("==> task %s, attempt %d, at %s", display.TaskID(task), attempt.Attempt, attempt.Site)
	}
	f.current, f.ofEarlier, f.lastNote = attempt, true, ""
}

func (f *outputFollower) startAt(start api.Offsets) {
	f.stdout = printedStream{to: f.Stdout, size: start.Stdout, checked: start.Stdout}
	f.stderr = printedStream{to: f.Stderr, size: start.Stderr, checked: start.Stderr}
	f.ofEarlier = false
}

func (f *outputFollower) printLive(ctx context.Context, session *client.Session, task api.Task) error {
	if session.Attempt != f.current.Attempt || session.Lease != f.current.Lease {
		askedForRest := !f.ofEarlier && f.stdout.size+f.stderr.size > 0
		f.begin(session.Session, task)
		if askedForRest {
			return nil
		}
	}
	end, err := receiveStreams(ctx, session, func(frame api.Frame) error {
		if frame.Start != nil && f.ofEarlier {
			f.startAt(*frame.Start)
		}
		stream := &f.stdout
		if frame.Stream == api.Stderr {
			stream = &f.stderr
		}
		f.noteSkipped(frame)
		stream.size += frame.Skipped
		_, err := stream.Write(frame.Data)
		return err
	})
	f.drained = err == nil && end.Failure == ""
	return err
}

// printStored reads the task, and prints what is left of its latest attempt if that has newly ended.
func (f *outputFollower) printStored(ctx context.Context, broker *client.Client) (api.Task, error) {
	task, _, err := readOneTask(ctx, broker, f.query)
	if err != nil || task.Attempts <= f.stored {
		return task, err
	}
	// An attempt that has saved its work hands its output on to the next.
	f.saved = f.saved || task.Checkpoint != nil
	if hasFinished(task) || task.Checkpoint == nil {
		if err := f.printRest(ctx, broker, task); err != nil {
			return task, err
		}
	}
	f.stored, f.drained = task.Attempts, false
	if !hasFinished(task) && task.Reason != "" {
		f.notef("==> task %s, attempt %d, has ended: %s", display.TaskID(task), task.Attempts, task.Reason)
	}
	return task, nil
}

// printRest prints what the stored output of a task's latest attempt has beyond what was followed.
func (f *outputFollower) printRest(ctx context.Context, broker *client.Client, task api.Task) error {
	log, err := readLog(ctx, broker, f.query, task, nil)
	if err != nil {
		return err
	}
	defer log.close()
	log.noteLosses(&f.lost)
	// Where two copies ran at once, the one that counts may not be the one that was followed.
	differs := log.stdout.loss == nil && f.stdout.restOf(log.stdout) == nil
	if task.Attempts != f.current.Attempt || differs && task.State == api.TaskDone && !f.ofEarlier {
		f.begin(api.Session{Attempt: task.Attempts, Site: task.Site}, task)
	}
	if f.ofEarlier && (differs || !f.saved) {
		f.startAt(api.Offsets{})
	}
	f.ofEarlier = false
	for i, stream := range []*printedStream{&f.stdout, &f.stderr} {
		if rest := stream.restOf([]logStream{log.stdout, log.stderr}[i]); rest != nil && err == nil {
			_, err = io.Copy(stream, rest)
		}
	}
	return err
}
