package results

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Record describes one result that a folder holds, or the files of a task that is not done. It is stored by the names of
// its fields, and of those of the types in it: add fields, and rename none.
type Record struct {
	// Task has the stage and the index that the result belongs to, or last belonged to. It has no Values, Files or Cost.
	Task  api.Task  `json:"task"`
	Maker api.Maker `json:"maker"`
	// Reads is the ReadsDigest of the results of earlier stages that it was made from.
	Reads string         `json:"reads,omitempty"`
	Files []RecordedFile `json:"files,omitempty"`
	// Stamp is that of its folder, when that held nothing else. It is zero if there are folders in it.
	Stamp checksum.Stamp `json:"stamp,omitempty"`
	// Aside is the N of aside/N if it lies there, and zero if it is in place.
	Aside int `json:"aside,omitempty"`
	// Gone ends the life of a record.
	Gone bool `json:"gone,omitempty"`
}

// RecordedFile is an entry of a result. A regular file has its Checksum, whatever its size.
type RecordedFile struct {
	api.File
	// Small says that it travels with its Content. A record has that only if the file is Discarded.
	Small bool `json:"small,omitempty"`
	// Discarded says that it was not written, as its stage has keep: false.
	Discarded bool           `json:"discarded,omitempty"`
	Stamp     checksum.Stamp `json:"stamp,omitempty"`
}

// resultID tells a result from all others, wherever it moves.
type resultID struct {
	api.Maker
	attempts int
}

func (r *Record) id() resultID { return resultID{r.Maker, r.Task.Attempts} }

func (r *Record) done() bool { return r.Task.State == api.TaskDone }

// folder gives where the result's files are.
func (r *Record) folder() string {
	if r.Aside == 0 {
		return taskFolder(r.Task)
	}
	return path.Join(asidePath(r.Aside), taskFolder(r.Task))
}

func asidePath(number int) string { return path.Join(asideFolder, strconv.Itoa(number)) }

// IsStream reports whether a file is a task's stdout or stderr, which are kept whatever the stage says.
func IsStream(file api.File) bool { return file.Path == "stdout" || file.Path == "stderr" }

// newRecord describes what an application's task has left. With discard, only its streams are to be written.
func newRecord(status api.Status, task api.Task, discard bool) *Record {
	r := &Record{Task: task, Maker: api.Maker{Origin: status.Origin, Application: status.ID, Stage: task.Stage, Index: task.Index}}
	if task.ReusedFrom != nil {
		r.Maker = *task.ReusedFrom
	}
	r.Task.Values, r.Task.Files, r.Task.Outdated, r.Task.ReusedFrom, r.Task.Cost, r.Task.InputsVersion = nil, nil, nil, nil, 0, 0
	for _, file := range task.Files {
		recorded := RecordedFile{File: file, Small: file.IsRegular() && file.Checksum == "", Discarded: discard && !IsStream(file)}
		if file.IsRegular() {
			recorded.Checksum = checksumOf(file)
		}
		if !recorded.Discarded || !r.done() {
			recorded.Content = nil
		}
		r.Files = append(r.Files, recorded)
	}
	return r
}

// Digest is a hash of the content of results.
type Digest [sha256.Size]byte

// Digest hashes the files of the result, which are all that a later stage sees of it.
func (r *Record) Digest() Digest {
	lines := make([]string, len(r.Files))
	for i, file := range r.Files {
		lines[i] = fmt.Sprintf("%q %s %t %t %q\n", file.Path, file.Checksum, file.Executable, file.Folder, file.Link)
	}
	slices.Sort(lines)
	return sha256.Sum256([]byte(strings.Join(lines, "")))
}

// Digests has, by stage, the Digest of each task's result in order. It is zero for a task that has none.
type Digests map[string][]Digest

// ReadsDigest gives a function that hashes all that a task of a stage finds under inputs/. Of a whole stage that
// includes the order of its results. Of the stage that it follows task by task, it does not include the index.
func (d Digests) ReadsDigest(after []string, each string) func(index int) string {
	if len(after) == 0 && each == "" {
		return func(int) string { return "" }
	}
	common := sha256.New()
	for _, stage := range slices.Sorted(slices.Values(after)) {
		fmt.Fprintf(common, "%q %d\n", stage, len(d[stage]))
		for _, digest := range d[stage] {
			common.Write(digest[:])
		}
	}
	start := slices.Clip(append(common.Sum(nil), each...))
	return func(index int) string {
		var own Digest
		if each != "" && index <= len(d[each]) {
			own = d[each][index-1]
		}
		sum := sha256.Sum256(append(start, own[:]...))
		return hex.EncodeToString(sum[:16])
	}
}
