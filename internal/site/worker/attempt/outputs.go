package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// These bound the outputs of one task, all together.
	maxOutputFiles = 10_000
	maxOutputSize  = 64 * units.GiB
	// maxRescuedSize bounds the files of a failed task that its outputs do not name.
	maxRescuedSize = units.GiB
	// maxInlineTotal keeps an event small when its task leaves thousands of small files.
	maxInlineTotal = units.MiB
	// maxNameLength is what file systems allow for one part of a path.
	maxNameLength = 255
	// maxNamesListed is how many of a task's files a reason names.
	maxNamesListed = 8
)

var (
	errTooManyOutputs  = failf("its outputs are more than the limit of 10,000 files; pack them in an archive, or list fewer in outputs")
	errOutputsTooLarge = failf("its outputs add up to more than the limit of %s; leave large data on the site, or list less in outputs", maxOutputSize)
)

// collect adds a task's outputs to its outcome, in order of path. A task that
// has failed, or fails here, gets all its files back, for whoever looks for the cause.
func (a *Attempt) collect(ctx context.Context, root *os.Root, outcome *Outcome, failed bool) error {
	r := a.runner
	if r.inPlace() {
		return a.collectInPlace(ctx, root, outcome)
	}
	s := a.newSearchForChanges(ctx, root)
	var unmatched string
	if r.program.Outputs == nil {
		s.findEverything()
	} else {
		unmatched = s.findMatches(a.patterns())
	}
	outputs := s.found
	s.fail(checkOutputLimits(outputs))
	if r.program.Outputs != nil && (failed || unmatched != "" || s.failure != nil) {
		failure := s.failure
		s = a.newSearchForChanges(ctx, root)
		s.fail(failure)
		s.findEverything()
		if failure == nil && unmatched != "" && (s.failure == nil || isTaskFailure(s.failure)) {
			s.failure = failf("it left no output that matches %q; %s", unmatched, listFiles(s.found))
		}
	}
	return a.keepOutputs(s, outputs, outcome)
}

// keepOutputs adds to an outcome what a search has found, first the outputs.
func (a *Attempt) keepOutputs(s *search, outputs map[string]entry, outcome *Outcome) error {
	r := a.runner
	if s.failure != nil && !isTaskFailure(s.failure) {
		return s.failure
	}
	outcome.Files = append(outcome.Files, r.storeOutputs(s, s.choose(outputs))...)
	s.fail(r.addToStderr(outcome, s.notes))
	return s.failure
}

func (a *Attempt) patterns() []pattern { return a.expand(a.runner.program.Outputs, a.runner.outputs) }

// expand gives some patterns, of which template is the compiled form, the task's values.
func (a *Attempt) expand(all []string, template command.Template) []pattern {
	names, globs := template.Expand(a.task.Index, a.task.Values), template.ExpandPatterns(a.task.Index, a.task.Values)
	patterns := make([]pattern, len(names))
	for i, written := range all {
		patterns[i] = pattern{written: written, name: names[i], glob: globs[i]}
	}
	return patterns
}

// size is that of a file's content. It is capped, so that no sum of sparse files overflows.
func (e entry) size() units.Bytes {
	if !e.info.Mode().IsRegular() {
		return 0
	}
	return min(units.Bytes(e.info.Size()), maxOutputSize+1)
}

func checkOutputLimits(outputs map[string]entry) error {
	var size units.Bytes
	for _, output := range outputs {
		size += output.size()
	}
	switch {
	case len(outputs) > maxOutputFiles:
		return errTooManyOutputs
	case size > maxOutputSize:
		return errOutputsTooLarge
	}
	return nil
}

func listFiles(found map[string]entry) string {
	names := slices.Sorted(maps.Keys(found))
	if len(names) == 0 {
		return "it made no files"
	}
	var quoted []string
	for _, name := range names[:min(len(names), maxNamesListed)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	list := "it made " + strings.Join(quoted, ", ")
	if more := len(names) - len(quoted); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// choose gives, sorted, the names that fit the limits: first the outputs and then the other files, small ones first.
func (s *search) choose(outputs map[string]entry) (chosen []string) {
	var named, others []string
	for name := range s.found {
		if _, isOutput := outputs[name]; isOutput {
			named = append(named, name)
		} else {
			others = append(others, name)
		}
	}
	fit := func(names []string, limit units.Bytes) {
		slices.SortFunc(names, func(a, b string) int {
			return cmp.Or(cmp.Compare(s.found[a].size(), s.found[b].size()), cmp.Compare(a, b))
		})
		var size units.Bytes
		for _, name := range names {
			size += s.found[name].size()
			if size <= limit && len(chosen) < maxOutputFiles {
				chosen = append(chosen, name)
			} else {
				s.notef("%q did not come back: it is past the limit of 10,000 files and %s", name, limit)
			}
		}
	}
	fit(named, maxOutputSize)
	fit(others, maxRescuedSize)
	slices.Sort(chosen)
	return chosen
}

// portableName gives the name under which an entry comes back. Names travel
// as UTF-8, and those of the two streams are taken.
func (s *search) portableName(name string) string {
	if name == "." {
		return name
	}
	parent, base := path.Dir(name), path.Base(name)
	switch {
	case name == "stdout" || name == "stderr":
		base += ".file"
	case !utf8.ValidString(base):
		base = url.PathEscape(base)
	default:
		return path.Join(s.portableName(parent), base)
	}
	for s.returned[path.Join(parent, base)] {
		base += "%"
	}
	return path.Join(s.portableName(parent), base)
}

func (r *Runner) storeOutputs(s *search, names []string) (files []api.File) {
	inlineRoom := maxInlineTotal
	for _, name := range names {
		found, file := s.found[name], api.File{Path: s.portableName(name)}
		var err error
		switch {
		case slices.ContainsFunc(strings.Split(file.Path, "/"), func(part string) bool { return len(part) > maxNameLength }):
			err = failf("the output %q has a long name that is not UTF-8; give it another name", name)
		case found.info.IsDir():
			file.Folder = true
		case found.target != "":
			file.Link, err = s.linkTarget(name, found)
		default:
			file.Size, file.Executable = found.size(), found.info.Mode()&0o100 != 0
			err = r.storeOutput(s.folder, found.source, &file, file.Size <= min(maxInlineSize, inlineRoom))
		}
		if err != nil {
			s.lose(err)
			if !isTaskFailure(err) {
				break
			}
			continue
		}
		if file.Path != name {
			s.notef("%q came back as %q", name, file.Path)
		}
		files, inlineRoom = append(files, file), inlineRoom-units.Bytes(len(file.Content))
	}
	return files
}

// storeOutput gives a file its content, or its checksum.
func (r *Runner) storeOutput(folder *taskFolder, name string, file *api.File, inline bool) error {
	source, err := folder.open(name, 0)
	if err != nil {
		return unreadable(name, err)
	}
	defer source.Close()
	defer context.AfterFunc(folder.ctx, func() { source.Close() })()
	content := &io.LimitedReader{R: source, N: int64(file.Size)}
	if inline {
		file.Content, err = io.ReadAll(content)
	} else {
		file.Checksum, err = r.claim.PutFile(content)
	}
	if err := cmp.Or(err, folder.ctx.Err()); err != nil {
		return fmt.Errorf("keep the output %s: %w", file.Path, err)
	}
	file.Size -= units.Bytes(content.N)
	return nil
}
