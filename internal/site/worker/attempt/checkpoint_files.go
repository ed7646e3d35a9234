package attempt

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// fileTick is more than the tick of a local file's times. A file that has rested so long cannot change unseen.
	fileTick = 20 * time.Millisecond
	// restOfMany is how long the files of one pattern must rest, since nothing tells how many belong together.
	restOfMany = time.Second
)

// stateFiles is a task's checkpoint files at one moment.
type stateFiles struct {
	found    map[string]entry
	versions map[string]fileVersion
	// byPattern has the names that each pattern matches.
	byPattern [][]string
}

// findStateFiles lists what the patterns of the checkpoint match.
func (a *Attempt) findStateFiles(ctx context.Context, root *os.Root) (stateFiles, error) {
	files := stateFiles{found: map[string]entry{}, versions: map[string]fileVersion{}}
	for _, p := range a.expand(a.runner.program.Checkpoint.Files, a.runner.stateFiles) {
		s := a.newSearch(ctx, root, func(string, fs.FileInfo) bool { return false })
		if s.findMatches([]pattern{p}); s.failure != nil {
			return stateFiles{}, s.failure
		}
		maps.Copy(files.found, s.found)
		files.byPattern = append(files.byPattern, slices.Collect(maps.Keys(s.found)))
	}
	for name, found := range files.found {
		files.versions[name] = fileVersion{found.info.Size(), found.info.ModTime().UnixNano()}
	}
	return files, nil
}

// writtenSince reports whether any file is new or has changed. One that is only gone does not count.
func (f stateFiles) writtenSince(before stateFiles) bool {
	for name, version := range f.versions {
		if version != before.versions[name] {
			return true
		}
	}
	return false
}

// openAmong reports whether one of the files, which lie in a folder, is among those that are open for writing.
func (f stateFiles) openAmong(writing []string, folder string) bool {
	folder, _ = filepath.EvalSymlinks(folder)
	return slices.ContainsFunc(writing, func(file string) bool {
		name, inside := strings.CutPrefix(file, folder+"/")
		_, found := f.found[name]
		return inside && found
	})
}

// awaitsContent reports whether a file has been emptied in order to be written. Its writer may be held up inside open,
// where the file does not show as open yet. An empty file among others may be a marker, unless it had content before.
func (f stateFiles) awaitsContent(before stateFiles) bool {
	for name, found := range f.found {
		earlier, existed := before.found[name]
		if found.info.Mode().IsRegular() && found.size() == 0 && (len(f.found) == 1 || existed && earlier.size() > 0) {
			return true
		}
	}
	return false
}

// rested reports whether a task that started at some moment seems to be between two saves. Both times are the file system's.
//
// The files of one save are written closer together than two saves are. So they must have rested
// for as long as lies between the first and the last: a new file beside an old one never does.
func (f stateFiles) rested(started, now time.Time, least time.Duration) bool {
	var written []time.Time
	for _, names := range f.byPattern {
		latest := started
		for _, name := range names {
			if modified := f.found[name].info.ModTime(); modified.After(latest) {
				latest = modified
			}
		}
		if len(names) > 1 {
			least = max(least, restOfMany)
		}
		written = append(written, latest)
	}
	first, last := slices.MinFunc(written, time.Time.Compare), slices.MaxFunc(written, time.Time.Compare)
	return now.Sub(last) >= max(least, fileTick, last.Sub(first))
}

// fileClock gives the clock by which the files in a folder are dated. On NFS that is the server's.
func fileClock(folder string) (func() time.Time, error) {
	file, err := os.CreateTemp(folder, "clock-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	ahead := time.Until(info.ModTime())
	return func() time.Time { return time.Now().Add(ahead) }, nil
}
