package results

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// records is a folder's file of Records. It is only appended to, and the last record of a result counts. A record is
// a claim that is checked against the files before it is used, so one that is lost costs a task, and no more.
type records struct {
	root *os.Root
	// all has the records that were there at the start, oldest first. Some may be Gone by now.
	all  []*Record
	byID map[resultID]*Record
	// inPlace has those that are not aside.
	inPlace map[place]*Record
}

// place names a task's folder.
type place struct {
	stage string
	index int
}

func placeOf(task api.Task) place { return place{task.Stage, task.Index} }

// openRecords reads the records, and completes any moves that a killed process had begun.
func (w *writer) openRecords() (*records, error) {
	r := &records{root: w.root}
	if err := r.finishMoves(); err != nil {
		return nil, err
	}
	read, err := readRecords(w.root)
	if err != nil {
		return nil, err
	}
	r.byID, r.inPlace = make(map[resultID]*Record, len(read)), make(map[place]*Record, len(read))
	asideExists, forgotten := map[int]bool{0: true}, false
	seen := make(map[resultID]bool, len(read))
	for _, record := range slices.Backward(read) {
		if seen[record.id()] {
			continue
		}
		seen[record.id()] = true
		if _, known := asideExists[record.Aside]; !known {
			_, err := w.root.Lstat(asidePath(record.Aside))
			asideExists[record.Aside] = !isAbsent(err)
		}
		switch {
		case record.Gone:
		case !asideExists[record.Aside], record.Aside == 0 && r.inPlace[placeOf(record.Task)] != nil:
			forgotten = true
		default:
			r.all = append(r.all, record)
			r.index(record)
		}
	}
	slices.Reverse(r.all)
	if forgotten || len(read) > len(r.all)*3/2 {
		err = replace(w.root, recordsFile, 0o666, func(w io.Writer) error { return writeRecords(w, r.all) })
	}
	return r, err
}

func (r *Record) entries() []api.File {
	files := make([]api.File, len(r.Files))
	for i, file := range r.Files {
		files[i] = file.File
	}
	return files
}

func (r *records) index(record *Record) {
	r.byID[record.id()] = record
	if record.Aside == 0 {
		r.inPlace[placeOf(record.Task)] = record
	}
}

func (r *records) unindex(record *Record) {
	delete(r.byID, record.id())
	if r.inPlace[placeOf(record.Task)] == record {
		delete(r.inPlace, placeOf(record.Task))
	}
}

// forget marks a record as Gone, and gives it, to be saved.
func (r *records) forget(record *Record) *Record {
	r.unindex(record)
	record.Gone, record.Files = true, nil
	return record
}

// save appends records to the file.
func (r *records) save(changed []*Record) error {
	if len(changed) == 0 {
		return nil
	}
	file, err := r.root.OpenFile(recordsFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 256<<10)
	// The line break ends a line that a crash has cut short.
	err = errors.Join(buffer.WriteByte('\n'), writeRecords(buffer, changed), buffer.Flush())
	return errors.Join(err, file.Close())
}
