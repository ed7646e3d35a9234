package web

import (
	"io"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// logTailSize is how much of the end of a task's stdout or stderr a page shows.
const logTailSize = 64 * units.KiB

// taskLog is the end of one stream, ready to read.
type taskLog struct {
	Name, Text string
	// Cut says that the stream starts before Text.
	Cut bool
	// Stored says that all of it can be downloaded.
	Stored bool
	// Problem says why it could not be read.
	Problem string
}

func newTaskLog(name, end string, cut bool) taskLog {
	// The cut may fall inside a colour code or a character, so the first line goes, unless it is most of the text.
	if at := strings.IndexAny(end, "\r\n"); cut && at >= 0 && at < len(end)/2 {
		end = strings.TrimPrefix(end[at+1:], "\n")
	}
	return taskLog{Name: name, Text: plainText(end), Cut: cut}
}

// storedLogs gives the streams of a task's latest attempt that has ended. A task that did not succeed has stderr first.
func (v *pageRequest) storedLogs(task api.Task) (logs []taskLog) {
	for _, file := range task.Files {
		if !results.IsStream(file) {
			continue
		}
		end, err := v.readEnd(file, logTailSize)
		log := newTaskLog(file.Path, string(end), file.Size > logTailSize)
		if log.Stored = err == nil; err != nil {
			log.Problem = err.Error()
		}
		if file.Path == string(api.Stderr) && task.State != api.TaskDone {
			logs = slices.Insert(logs, 0, log)
		} else {
			logs = append(logs, log)
		}
	}
	return logs
}

// readEnd gives at most the last size bytes of a task's file, and fetches no others.
func (v *pageRequest) readEnd(file api.File, size units.Bytes) ([]byte, error) {
	start := max(file.Size-size, 0)
	if len(file.Content) == int(file.Size) {
		return file.Content[start:], nil
	}
	content, err := v.broker.DownloadFrom(v.Context(), v.PathValue("id"), file.Checksum, start)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, int64(size)))
}
