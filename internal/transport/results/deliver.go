package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/parallel"
)

// reader is a result that was made from those of earlier stages. Its record waits until all of them have been seen.
type reader struct {
	record, known *Record
}

// readingStage is a stage that reads others, with the results that it has.
type readingStage struct {
	after   []string
	each    string
	readers []reader
}

// deliverPage makes the folders of a page's tasks hold what their latest attempts left.
func (f *fetch) deliverPage(ctx context.Context, page api.TaskPage) error {
	for _, task := range page.Tasks {
		if err := checkPaths(task); err != nil {
			return fmt.Errorf("task %s: %w", taskPath(task), err)
		}
	}
	wanted, untouched := make([]*Record, len(page.Tasks)), make([]bool, len(page.Tasks))
	parallel.Each(len(wanted), func(i int) {
		task := page.Tasks[i]
		discard := slices.ContainsFunc(f.status.Stages, func(s api.StageStatus) bool { return s.Name == task.Stage && s.Discard })
		wanted[i] = newRecord(f.status, task, discard)
		wanted[i].inherit(f.records.byID[wanted[i].id()])
	})
	if err := f.rearrange(wanted); err != nil {
		return err
	}
	parallel.Each(len(wanted), func(i int) { untouched[i] = f.isUntouched(wanted[i]) })
	var changed []*Record
	for i, task := range page.Tasks {
		r, known := wanted[i], f.records.inPlace[placeOf(task)]
		if !untouched[i] {
			if err := f.deliver(ctx, task, r, known); err != nil {
				return errors.Join(fmt.Errorf("task %s: %w", taskPath(task), err), f.records.save(changed))
			}
		}
		if known != nil && (known.id() != r.id() || !r.worthKeeping()) {
			changed, known = append(changed, f.records.forget(known)), nil
		}
		f.noteDigest(r)
		switch {
		case r.done() && (len(page.After) > 0 || page.Each != ""):
			f.noteReader(page, reader{r, known})
		case r.worthKeeping() && !r.sameAs(known):
			changed = append(changed, r)
		}
	}
	return f.records.save(changed)
}

func (r *Record) worthKeeping() bool {
	return r.done() || r.Task.State == api.TaskFailed || len(r.Files) > 0
}

// sameAs reports whether two records of one result agree in all that can change.
func (r *Record) sameAs(known *Record) bool {
	return known != nil && known.Task.State == r.Task.State && known.Task.Identity == r.Task.Identity && known.Reads == r.Reads && known.Stamp == r.Stamp &&
		slices.EqualFunc(known.Files, r.Files, func(a, b RecordedFile) bool {
			return sameContent(a, b) && a.Stamp == b.Stamp && a.Discarded == b.Discarded
		})
}

func sameContent(a, b RecordedFile) bool {
	return a.Path == b.Path && a.Checksum == b.Checksum && a.Executable == b.Executable && a.Folder == b.Folder && a.Link == b.Link
}

// sameResult reports whether an earlier record, which may be nil, is of the same result.
func (r *Record) sameResult(known *Record) bool {
	return known != nil && known.id() == r.id() && slices.EqualFunc(known.Files, r.Files, sameContent)
}

// inherit takes over what an earlier record of the same result knows.
func (r *Record) inherit(known *Record) {
	if !r.sameResult(known) {
		return
	}
	for i := range r.Files {
		r.Files[i].Stamp = known.Files[i].Stamp
	}
	if slices.EqualFunc(known.Files, r.Files, func(a, b RecordedFile) bool { return a.Discarded == b.Discarded }) {
		r.Stamp = known.Stamp
	}
	// The broker names none if it has lost the definition.
	r.Task.Identity = cmp.Or(r.Task.Identity, known.Task.Identity)
}

// isUntouched reports whether a task's folder holds its result already, as it was written. It only reads.
func (f *fetch) isUntouched(r *Record) bool {
	if !r.sameResult(f.records.inPlace[placeOf(r.Task)]) {
		return false
	}
	for i, file := range r.Files {
		if !file.Discarded {
			var condition Condition
			if condition, r.Files[i].Stamp = inspect(f.root, path.Join(r.folder(), file.Path), file.File, file.Stamp); condition != Intact {
				return false
			}
		}
	}
	return !f.marker.TakenOver || !mayHaveStrays(f.root, r)
}

// deliver writes the files of one task. known is the record of what its folder holds, or nil.
func (f *fetch) deliver(ctx context.Context, task api.Task, r, known *Record) error {
	earlier, delivered := task.Outdated, r.sameResult(known)
	if delivered {
		earlier = nil
	} else if known != nil {
		earlier = slices.Concat(earlier, known.entries())
	}
	if err := f.removeCopies(r.folder(), earlier, task.Files); err != nil {
		return err
	}
	if f.marker.TakenOver {
		if err := f.keepStrays(r); err != nil {
			return err
		}
	}
	if delivered && f.onlyNew || len(task.Files) == 0 {
		return nil
	}
	_, before := quickLstat(f.root, r.folder())
	if err := f.writeFiles(ctx, task, r, earlier); err != nil {
		return err
	}
	if info, err := quickLstat(f.root, r.folder()); err == nil && isAbsent(before) {
		r.stampFolder(info)
	}
	return nil
}

// keepStrays moves aside what the user has added to a task's folder.
func (f *fetch) keepStrays(r *Record) error {
	added, err := strays(f.root, r)
	for i := 0; err == nil && i < len(added); i++ {
		err = f.aside.keepYours(added[i])
	}
	if len(added) > 0 {
		removeEmptyFolders(f.root, r.folder(), path.Dir(r.folder()))
	}
	return err
}

func (f *fetch) noteDigest(r *Record) {
	if len(f.status.Stages) < 2 {
		return
	}
	var digest Digest
	if r.done() {
		digest = r.Digest()
	}
	f.digests[r.Task.Stage] = append(f.digests[r.Task.Stage], digest)
}

func (f *fetch) noteReader(page api.TaskPage, r reader) {
	if last := len(f.reading) - 1; last < 0 || f.reading[last].readers[0].record.Task.Stage != r.record.Task.Stage {
		f.reading = append(f.reading, &readingStage{after: page.After, each: page.Each})
	}
	stage := f.reading[len(f.reading)-1]
	stage.readers = append(stage.readers, r)
}

// saveReaders records the results of the later stages, with what they were made from.
func (f *fetch) saveReaders() error {
	var changed []*Record
	for _, stage := range f.reading {
		reads := f.digests.ReadsDigest(stage.after, stage.each)
		for _, r := range stage.readers {
			r.record.Reads = reads(r.record.Task.Index)
			if !r.record.sameAs(r.known) {
				changed = append(changed, r.record)
			}
		}
	}
	return f.records.save(changed)
}
