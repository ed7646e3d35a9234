package attempt

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/units"
)

// maxCopiedLog is how much of each of a batch script's output files is also kept as the task's own stream.
const maxCopiedLog = 15 * units.MiB

// batchFiles are the standard files of a batch script. It writes to them itself, as under its manager,
// so it can read its own log. What it writes is copied from there to its streams, for `logs`.
type batchFiles struct {
	// stdin is nil for none. stderr is stdout if they have one name.
	stdin, stdout, stderr *os.File
	logs                  []*batchLog
}

type batchLog struct {
	file *os.File
	to   *stream
	// offset is where the file has been read up to.
	offset int64
}

// openBatchFiles gives nil for a task that is no batch script.
func (a *Attempt) openBatchFiles(streams *streams) (_ *batchFiles, err error) {
	if a.runner.program.Batch == nil {
		return nil, nil
	}
	task, f := a.batchTask(), &batchFiles{}
	pathOf := func(pattern string) string {
		path, refused := a.runner.reachable(within(task.Folder, task.FileName(pattern)))
		err = cmp.Or(err, refused)
		return path
	}
	stdout, stderr := pathOf(task.Stdout), pathOf(cmp.Or(task.Stderr, task.Stdout))
	if task.Stdin != "" {
		if stdin := pathOf(task.Stdin); err == nil {
			f.stdin, err = openUnblocked(stdin, os.O_RDONLY)
		}
	}
	if err == nil {
		f.stdout, err = f.openLog(stdout, task.Append, &streams.stdout)
	}
	if f.stderr = f.stdout; err == nil && stderr != stdout {
		f.stderr, err = f.openLog(stderr, task.Append, &streams.stderr)
	}
	if err != nil {
		f.close()
		return nil, failf("the script did not start, as a file of its directives cannot be used: %v", err)
	}
	return f, nil
}

// openUnblocked does not wait at a named pipe, where no walltime would end the wait.
func openUnblocked(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|syscall.O_NONBLOCK, 0o666)
	if err == nil {
		err = syscall.SetNonblock(int(file.Fd()), false)
	}
	return file, err
}

// openLog makes the file's folder too. The managers would lose the job for the lack of it, with no word of why.
func (f *batchFiles) openLog(path string, appends bool, to *stream) (*os.File, error) {
	flags := os.O_RDWR | os.O_CREATE | os.O_APPEND
	if !appends {
		flags |= os.O_TRUNC
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := openUnblocked(path, flags)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.logs = append(f.logs, &batchLog{file, to, info.Size()})
	}
	return file, err
}

func (f *batchFiles) giveTo(command *process.Command) {
	if f == nil {
		return
	}
	for i, file := range []*os.File{f.stdin, f.stdout, f.stderr} {
		if file != nil {
			command.Files[i] = file.Fd()
		}
	}
}

// follow copies what the script writes, until it has exited.
func (f *batchFiles) follow(streams *streams, exited func() bool) {
	for pause := time.Millisecond; f != nil && !streams.broken() && !exited(); pause = min(pause+pause/4, time.Second) {
		copied := streams.stdout.size + streams.stderr.size
		f.copyNew(streams)
		if streams.stdout.size+streams.stderr.size > copied {
			pause = min(pause, exitCheck)
		}
		streams.await(pause)
	}
}

func (f *batchFiles) copyNew(streams *streams) {
	if f == nil {
		return
	}
	for _, log := range f.logs {
		room := maxCopiedLog - log.to.size
		if room <= 0 {
			continue
		}
		// A file that cannot be read just now is still the user's whole record.
		text, _ := io.ReadAll(io.NewSectionReader(log.file, log.offset, int64(room)))
		log.offset += int64(len(text))
		if units.Bytes(len(text)) == room {
			text = append(text, "\n[gridbroker: the rest is only in "+filepath.Base(log.file.Name())+"]\n"...)
		}
		if len(text) > 0 {
			streams.err = cmp.Or(streams.err, streams.add(log.to, text))
		}
	}
}

// mergesStreams reports whether the script's errors are in its stdout.
func (f *batchFiles) mergesStreams() bool { return f != nil && f.stderr == f.stdout }

func (f *batchFiles) close() {
	if f == nil {
		return
	}
	// Only the script has written to them, and a file that is nil or closed already takes no harm.
	for _, file := range []*os.File{f.stdin, f.stdout, f.stderr} {
		_ = file.Close()
	}
}
