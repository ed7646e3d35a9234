package results

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
)

// clearUnusedPlaces moves aside all that lies under tasks/ where the application has no task.
func (f *fetch) clearUnusedPlaces() error {
	totals := map[string]int{}
	for _, stage := range f.status.Stages {
		totals[stage.Name] = stage.Tasks.Total
	}
	if len(totals) == 0 {
		totals[""] = f.status.Tasks.Total
	}
	var unused []*Record
	for _, r := range f.records.all {
		if r.Aside == 0 && r.Task.Index > totals[r.Task.Stage] {
			unused = append(unused, r)
		}
	}
	if err := f.evict(unused); err != nil {
		return err
	}
	if _, unnamed := totals[""]; !unnamed {
		if err := f.keepAllBut(tasksFolder, func(name string) bool { return totals[name] > 0 }); err != nil {
			return err
		}
	}
	for stage, total := range totals {
		if err := f.keepAllBut(path.Join(tasksFolder, stage), func(name string) bool {
			index, _ := strconv.Atoi(name)
			return index >= 1 && index <= total && strconv.Itoa(index) == name
		}); err != nil {
			return err
		}
	}
	return nil
}

// keepAllBut moves aside, as the user's, all in a folder but the folders whose names are wanted.
func (f *fetch) keepAllBut(folder string, wanted func(name string) bool) error {
	entries, err := fs.ReadDir(f.root.FS(), folder)
	if isAbsent(err) {
		return nil
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if entry := entries[i]; !entry.IsDir() || !wanted(entry.Name()) {
			err = f.aside.keepYours(path.Join(folder, entry.Name()))
		}
	}
	return err
}

// evict empties the places of some records. A result goes aside. What a failed attempt left is removed, and then only the user's files are kept.
func (f *fetch) evict(occupants []*Record) error {
	var moves []move
	var gone []*Record
	for _, r := range occupants {
		if r.done() && !f.isDeleted(r) {
			number, err := f.aside.open()
			if err != nil {
				return err
			}
			moves = append(moves, f.records.relocate(r, number, placeOf(r.Task)))
			continue
		}
		if err := f.removeCopies(r.folder(), r.entries(), nil); err != nil {
			return err
		}
		gone = append(gone, f.records.forget(r))
	}
	if err := f.records.save(gone); err != nil {
		return err
	}
	return f.records.move(moves)
}

// isDeleted reports whether a result had a folder, and has none now.
func (f *fetch) isDeleted(r *Record) bool {
	_, err := f.root.Lstat(r.folder())
	return isAbsent(err) && slices.ContainsFunc(r.Files, func(file RecordedFile) bool { return !file.Discarded })
}

// rearrange brings to their places the results of a page that lie elsewhere in the folder.
func (f *fetch) rearrange(page []*Record) error {
	var occupants []*Record
	for _, wanted := range page {
		occupant, known := f.records.inPlace[placeOf(wanted.Task)], f.records.byID[wanted.id()]
		// An earlier attempt of the same application is only replaced, in deliver.
		if occupant != nil && occupant != known && (known != nil || occupant.Maker.Origin != f.status.Origin) {
			occupants = append(occupants, occupant)
		}
	}
	if err := f.evict(occupants); err != nil {
		return err
	}
	var moves []move
	for _, wanted := range page {
		known := f.records.byID[wanted.id()]
		if known == nil || known == f.records.inPlace[placeOf(wanted.Task)] {
			continue
		}
		removeEmptyFolders(f.root, wanted.folder(), path.Dir(wanted.folder()))
		if _, err := f.root.Lstat(wanted.folder()); err == nil {
			if err := f.aside.keepYours(wanted.folder()); err != nil {
				return err
			}
		}
		moves = append(moves, f.records.relocate(known, 0, placeOf(wanted.Task)))
	}
	return f.records.move(moves)
}
