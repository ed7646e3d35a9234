package results

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
)

// writeFoldersAndLinks makes all of a task's tree but its regular files.
func (f fetch) writeFoldersAndLinks(task api.Task) error {
	made := map[string]bool{".": true}
	for _, file := range task.Files {
		name := path.Join(taskFolder(task), file.Path)
		err := f.makeFolder(path.Dir(name), made)
		switch {
		case err != nil:
		case file.Link != "":
			err = f.writeLink(name, file.Link)
		case file.Folder:
			err = f.makeFolder(name, made)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeFolder makes a folder and its parents. It refuses a link among them, through which
// a file, or the target of another link, could end up outside its task's folder.
func (f fetch) makeFolder(name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	if err := f.makeFolder(path.Dir(name), made); err != nil {
		return err
	}
	made[name] = true
	if err := f.root.Mkdir(name, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := f.root.Lstat(name)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is in the way of a folder; move it away", name)
	}
	return err
}

func (f fetch) writeLink(name, target string) error {
	if present, _ := f.root.Readlink(name); present == target {
		return nil
	}
	draft := draftPath()
	if err := f.root.Symlink(target, draft); err != nil {
		return err
	}
	if err := f.root.Rename(draft, name); err != nil {
		return errors.Join(err, f.root.Remove(draft))
	}
	return nil
}
