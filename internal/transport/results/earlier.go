package results

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Earlier is the results that a folder holds, for a new application to reuse. Nothing moves them until Close.
// Its methods that only read are safe for concurrent use.
type Earlier struct {
	writer  *writer
	records *records
}

// OpenEarlier reads the records of a folder, which it makes if need be.
func OpenEarlier(ctx context.Context, folder string) (*Earlier, error) {
	w, err := lockForWriting(ctx, folder)
	if err != nil {
		return nil, err
	}
	records, err := w.openRecords()
	if err != nil {
		w.close()
		return nil, fmt.Errorf("reading the records of %s: %w", folder, err)
	}
	return &Earlier{w, records}, nil
}

// Close lets others write to the folder.
func (e *Earlier) Close() { e.writer.close() }

// Records lists them, oldest first.
func (e *Earlier) Records() []*Record { return e.records.all }

// InPlace gives the record of what a task's folder holds, or nil.
func (e *Earlier) InPlace(stage string, index int) *Record {
	return e.records.inPlace[place{stage, index}]
}

// Inspect says what has become of a result's files.
func (e *Earlier) Inspect(r *Record) (worst Condition) {
	for _, file := range r.Files {
		if !file.Discarded {
			condition, _ := inspect(e.writer.root, path.Join(r.folder(), file.Path), file.File, file.Stamp)
			worst = max(worst, condition)
		}
	}
	return worst
}

// Path gives the local path of a result's file.
func (e *Earlier) Path(r *Record, file RecordedFile) string {
	return filepath.Join(e.writer.root.Name(), r.folder(), file.Path)
}

// Task gives a result as a broker takes it, with the content of its small files.
func (e *Earlier) Task(r *Record) (api.Task, error) {
	task := r.Task
	task.ReusedFrom, task.Files = &r.Maker, r.entries()
	for i, file := range r.Files {
		if !file.Small {
			continue
		}
		task.Files[i].Checksum = ""
		if file.Discarded {
			continue
		}
		content, err := os.ReadFile(e.Path(r, file))
		if err != nil || checksum.Of(content) != file.Checksum {
			return task, fmt.Errorf("%s has changed just now; run the command again", e.Path(r, file))
		}
		task.Files[i].Content = content
	}
	return task, nil
}

// Announce lets the application that is submitted under a key take the folder over.
func (e *Earlier) Announce(key string) error {
	e.writer.marker.Next = key
	return e.writer.saveMarker()
}

// Withdraw keeps some results from ever being reused. Their files stay.
func (e *Earlier) Withdraw(unwanted []*Record) error {
	for _, r := range unwanted {
		r.Task.Identity = ""
	}
	return e.records.save(unwanted)
}

// ReadMarker says whose results a folder holds. It fails if the folder has none, but has other things under their names.
func ReadMarker(folder string) (Marker, error) {
	marker, err := readMarker(folder)
	if err == nil && marker.ID == "" {
		err = checkFree(folder)
	}
	return marker, err
}

// ReadMemo gives the checksums of inputs that a folder remembers.
func ReadMemo(folder string) checksum.Memo {
	var memo checksum.Memo
	if text, err := os.ReadFile(filepath.Join(folder, memoFile)); err != nil || json.Unmarshal(text, &memo) != nil || memo == nil {
		return checksum.Memo{}
	}
	return memo
}

// SaveMemo has the folder remember the checksums of inputs.
func (e *Earlier) SaveMemo(memo checksum.Memo) error {
	if len(memo) == 0 {
		return nil
	}
	return replaceJSON(e.writer.root, memoFile, memo)
}
