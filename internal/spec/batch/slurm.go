package batch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/spec/command"
)

const slurmPrefix = "#SBATCH"

// slurmReader holds the directives of sbatch that only make sense together.
type slurmReader struct {
	*reader
	request    slurmRequest
	export     export
	ignoresPBS bool
}

// foreignDirective matches those that sbatch translates, and Grid Engine's.
var foreignDirective = lazy.Regexp(`^#(PBS|BSUB|\$)\s+-`)

func (r *reader) readSlurm() error {
	s := &slurmReader{reader: r, export: export{all: true}}
	r.Batch.Manager, r.Batch.JobName = api.BatchSlurm, filepath.Base(r.path)
	if len(command.Interpreter(r.Script)) == 0 {
		return r.errorf(1, "the very first line of a batch script must name its interpreter, as in #!/bin/bash")
	}
	words, err := s.directiveWords()
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(words, func(w word) bool { return w.raw == "hetjob" || w.raw == "packjob" || w.raw == ":" }); at >= 0 {
		return r.errorf(words[at].line, "a job of several unlike parts cannot be run; ask for the largest part's resources on every node")
	}
	if err := r.applyAll(s.options(), words); err != nil {
		return err
	}
	if at := slices.IndexFunc(r.lines, foreignDirective().MatchString); at >= 0 && !s.ignoresPBS {
		return r.errorf(at+1, "only #SBATCH and #OAR lines are read; rewrite this one, or add #SBATCH --ignore-pbs to run without it")
	}
	if err := s.request.applyTo(&r.Stage); err != nil {
		return r.errorf(s.request.line, "%w", err)
	}
	if len(r.Sweep.Product) > 0 {
		r.Batch.Stdout = cmp.Or(r.Batch.Stdout, "slurm-%A_%a.out")
	}
	r.Batch.Stdout = cmp.Or(r.Batch.Stdout, "slurm-%j.out")
	s.exportEnvironment()
	return nil
}

// directiveWords gives the words of all the directives before the first command.
func (s *slurmReader) directiveWords() (words []word, _ error) {
	firstCommand := 0
	for i, text := range s.lines {
		line, trimmed := i+1, strings.TrimSpace(text)
		switch rest, isDirective := strings.CutPrefix(text, slurmPrefix); {
		case isDirective && firstCommand > 0:
			s.note(line, "%.80q has no effect: as under sbatch, directives end at the first command, on line %d", trimmed, firstCommand)
		case isDirective:
			more, err := splitWords(rest, line)
			if err != nil {
				return nil, s.errorf(line, "%w", err)
			}
			words = append(words, more...)
		case oarLine().MatchString(text):
			s.note(line, "%.80q has no effect: the script's #SBATCH lines are read instead", trimmed)
		case strings.HasPrefix(trimmed, "#"):
			s.noteIfNearDirective(line, slurmPrefix)
		case trimmed != "" && firstCommand == 0:
			firstCommand = line
		}
	}
	return words, nil
}
