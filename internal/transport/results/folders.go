package results

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
)

// makeFolder makes a folder and its parents. It follows no link among them, through which a file, or the target of
// another link, could end up outside its task's folder. made has the folders that are known to be there.
func (f *fetch) makeFolder(name string, made map[string]bool) error {
	if name == "." || made[name] {
		return nil
	}
	if err := f.makeFolder(path.Dir(name), made); err != nil {
		return err
	}
	made[name] = true
	if err := f.root.Mkdir(name, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !isRealFolder(f.root, name) {
		return fmt.Errorf("%s is in the way of a folder; move it away", name)
	}
	return nil
}
