package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxEntriesFound ends a search that is far past what can come back.
	maxEntriesFound = 10 * maxOutputFiles
	// maxPathLength leaves room, within the system's limit, for the folder that an output is put in.
	maxPathLength = 2048
)

// search finds what a task left. It reads through an [os.Root], so no link leads it out of the task's folder.
// It goes on past an entry that cannot come back.
type search struct {
	folder *taskFolder
	// untouched reports whether an entry is an input that the task has not changed.
	untouched func(string, fs.FileInfo) bool
	// everything says that no pattern chose the entries, so some may be temporary files.
	everything bool
	// onlyChanged skips what is untouched even if a pattern is its exact name.
	onlyChanged bool

	// found has the files, the empty folders and the links, by name.
	found map[string]entry
	// returned has the names of what was found, and of the folders that were taken whole.
	returned map[string]bool
	// links wait until it is known whether their targets come back.
	links []link
	// matched says that the current pattern has matched something.
	matched bool

	// notes tell the task's owner what does not come back as it was left.
	notes []string
	// failure is the first reason to fail the task, or else a fault of the site.
	failure error
}

type entry struct {
	// source is where it is read. It is not its name if a link stands for it.
	source string
	info   fs.FileInfo
	// target is where a link leads, and real the name at which it ends, if there is one.
	target, real string
}

func (a *Attempt) newSearch(ctx context.Context, root *os.Root, untouched func(string, fs.FileInfo) bool) *search {
	return &search{folder: &taskFolder{ctx: ctx, root: root, theirs: a.runner.inPlace()}, untouched: untouched, found: map[string]entry{}, returned: map[string]bool{}}
}

// newSearchForChanges gives a search that passes over the inputs which the task has not changed.
func (a *Attempt) newSearchForChanges(ctx context.Context, root *os.Root) *search {
	s := a.newSearch(ctx, root, a.untouched)
	s.folder.changed = a.workspace().log.read()
	return s
}

// findEverything takes all that the task made or changed.
func (s *search) findEverything() {
	s.everything, s.returned["."] = true, true
	s.takeChildren(".", ".", walk{})
	s.resolveLinks()
}

// pattern is one item of a task's outputs.
type pattern struct {
	// written has no values in it, so that the tasks of a sweep fail in the same words.
	written string
	// name has the values as they are, and glob has them escaped.
	name, glob string
}

func (p pattern) matches(name string) bool {
	return name == path.Clean(p.name) || doublestar.MatchUnvalidated(path.Clean(p.glob), name)
}

// findMatches takes what the patterns match, and all that is in the folders that they match.
// It returns the first pattern that matches nothing.
func (s *search) findMatches(patterns []pattern) (unmatched string) {
	for _, p := range patterns {
		name := path.Clean(p.name)
		if !fs.ValidPath(name) || name == "." {
			s.fail(failf("with its values, the output %q is not a path inside its folder", p.written))
			continue
		}
		s.matched = false
		if _, err := s.folder.lstat(name); err == nil {
			s.take(name, name, walk{withInputs: !s.onlyChanged})
		}
		if strings.ContainsAny(p.glob, `*?[{\`) {
			s.takeMatches(path.Clean(p.glob))
		}
		if !s.matched {
			unmatched = cmp.Or(unmatched, p.written)
		}
	}
	s.resolveLinks()
	return unmatched
}

func (s *search) takeMatches(glob string) {
	var folder fs.FS = s.folder
	var options []doublestar.GlobOption
	if strings.Contains(glob, "**") {
		folder, options = changedParts{s.folder}, append(options, doublestar.WithNoFollow())
	}
	// A malformed pattern matches nothing, and the folder keeps its own errors.
	names, _ := doublestar.Glob(folder, glob, options...)
	s.fail(s.folder.err)
	for _, name := range names {
		name = path.Clean(name)
		if name != "." {
			s.take(name, name, walk{})
		}
	}
}

// walk says how an entry was reached.
type walk struct {
	// withInputs takes unchanged inputs too: a pattern or a link names them outright.
	withInputs bool
	// nested says that the entry was not asked for itself, but lies in a folder that was.
	nested bool
	// through has the targets of the links that were followed to get here.
	through []string
}

// take adds an entry, or all that is in a folder. It reports whether that is, or holds, an output or an input.
func (s *search) take(name, source string, how walk) (occupied bool) {
	if len(s.found)+len(s.links) > maxEntriesFound {
		s.fail(errTooManyOutputs)
		return true
	}
	if len(name) > maxPathLength {
		s.lose(failf("the output %.60q... has a path longer than the limit of %d bytes", name, maxPathLength))
		return false
	}
	info, err := s.folder.lstat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err != nil:
		s.lose(unreadable(name, err))
		return false
	case info.IsDir():
		if !s.takeChildren(name, source, how) && (how.withInputs || !s.untouched(source, info)) {
			s.add(name, entry{source: source, info: info})
		}
	case !how.withInputs && s.untouched(source, info):
	case info.Mode().IsRegular():
		s.add(name, entry{source: source, info: info})
	case info.Mode()&fs.ModeSymlink != 0:
		return s.takeLink(name, entry{source: source, info: info}, how)
	default:
		s.notef("%q did not come back: it is a pipe, a socket or a device", name)
		return false
	}
	return true
}

func (s *search) takeChildren(name, source string, how walk) (occupied bool) {
	list := s.folder.listChanged
	if how.withInputs {
		list = s.folder.list
	}
	children, err := list(source)
	s.lose(err)
	how.nested = true
	for _, child := range children {
		childName := path.Join(name, child)
		occupied = s.take(childName, path.Join(source, child), how) || occupied
		s.returned[name] = s.returned[name] || s.returned[childName]
	}
	return occupied
}

func (s *search) add(name string, found entry) {
	s.found[name], s.returned[name], s.matched = found, true, true
}

func (s *search) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// fail keeps the first failure, if any, but lets a fault of the site go before those of the task.
func (s *search) fail(err error) {
	if s.failure == nil || err != nil && isTaskFailure(s.failure) && !isTaskFailure(err) {
		s.failure = err
	}
}

// lose fails the task for an entry that cannot come back. It leaves a note too, since a task shows only one reason.
func (s *search) lose(err error) {
	if err != nil {
		s.fail(err)
		s.notef("%v", err)
	}
}

func isTaskFailure(err error) bool {
	_, ofTask := errors.AsType[*taskFailure](err)
	return ofTask
}
