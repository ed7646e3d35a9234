package results

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
)

// A folder from before there were records gets them at its application's next fetch. Until then no file in it can
// be told from one that the user has edited, so what has to give way is all kept.

// setUnrecordedAside moves aside all the results of such a folder if another application has taken it over, and
// otherwise what failed attempts had left.
func (f *fetch) setUnrecordedAside() error {
	if f.marker.Unrecorded {
		if isRealFolder(f.root, tasksFolder) && len(f.records.all) == 0 {
			if err := f.aside.keep(tasksFolder, tasksFolder); err != nil {
				return err
			}
		}
		rows, _ := f.root.ReadFile(jsonlFile)
		f.aside.report.Results += bytes.Count(rows, []byte(`"state":"done"`))
		f.marker.Unrecorded = false
		if err := f.saveMarker(); err != nil {
			return err
		}
	}
	return f.setProvisionalAside()
}

func (f *fetch) setProvisionalAside() error {
	err := fs.WalkDir(f.root.FS(), provisionalFolder, func(note string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := f.root.ReadFile(note)
		var names []string
		_ = json.Unmarshal(text, &names) // A damaged list names nothing.
		for _, name := range names {
			written := path.Join(tasksFolder, note[len(provisionalFolder):], name)
			if _, statErr := f.root.Lstat(written); err == nil && statErr == nil && isInside(name) {
				err = f.aside.keep(written, written)
				removeEmptyFolders(f.root, path.Dir(written), ".")
			}
		}
		return err
	})
	if err != nil {
		return unlessAbsent(err)
	}
	return f.root.RemoveAll(provisionalFolder)
}
