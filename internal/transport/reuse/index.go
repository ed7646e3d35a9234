package reuse

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// A task learns its index from {{index}}, from a variable, or from the path of the task that it follows. A program
// can only read the variable by its name, so the name is looked for in all that could be a program.

const indexVariable = "GRIDBROKER_TASK"

// largestScript is the size up to which a file that is not executable is searched. A larger one is taken for data.
const largestScript = 1 * units.MiB

// indexUse finds out whether the tasks of a stage depend on their index. It reads files only once a result would move.
type indexUse struct {
	plan  *Plan
	stage *stage
	// byAll reports whether they all do.
	byAll func() bool
	// searched says, by checksum, whether a file names the variable.
	searched map[string]bool
}

func newIndexUse(p *Plan, s *stage) *indexUse {
	u := &indexUse{plan: p, stage: s, searched: map[string]bool{}}
	u.byAll = sync.OnceValue(func() bool {
		return inText(s.NamedStage) || u.inInputs(s.Inputs) || slices.ContainsFunc(s.After, func(name string) bool {
			return slices.ContainsFunc(p.named[name].tasks, func(source task) bool { return u.inResult(source.result) })
		})
	})
	return u
}

// ties reports whether a result that was made at another index could differ from what the task at i, from 0, would make.
func (u *indexUse) ties(i int, r *results.Record) bool {
	s := u.stage
	// A value may be code, as the line of a list of commands is.
	inValues := slices.ContainsFunc(sweep.Values(s.Sweep, i+1), func(value string) bool { return strings.Contains(value, indexVariable) })
	return inValues || u.byAll() || len(s.TaskInputs) > 0 && u.inInputs(s.TaskInputs[i]) ||
		s.Each != "" && (u.inResult(u.plan.named[s.Each].tasks[i].result) || u.namesItsSource(r))
}

// inText looks for the index in a stage's own words. Using it only to find the task that it follows does not count.
func inText(s api.NamedStage) bool {
	templates := slices.Concat(s.Command, s.Outputs, slices.Collect(maps.Values(s.Env)))
	texts := slices.Concat(templates, []string{s.Script}, slices.Collect(maps.Values(s.Setup)))
	if s.Each != "" {
		source := regexp.MustCompile(`inputs/` + regexp.QuoteMeta(s.Each) + `/"?(\{\{\s*index\s*\}\}|\$\{?` + indexVariable + `)`)
		for i := range texts {
			texts[i] = source.ReplaceAllString(texts[i], "")
		}
	}
	return command.UsesIndex(texts[:len(templates)]) || strings.Contains(strings.Join(texts, "\n"), indexVariable)
}

func (u *indexUse) inInputs(inputs []api.Input) bool {
	return slices.ContainsFunc(inputs, func(input api.Input) bool {
		return !input.Mode.IsDir() && (input.Mode&0o100 != 0 || input.Size <= largestScript) && u.search(input.Checksum, u.plan.Sources[input.Checksum])
	})
}

// inResult looks in what an earlier stage has left, which may be a program that it built. One that was discarded may name anything.
func (u *indexUse) inResult(r *results.Record) bool {
	return slices.ContainsFunc(r.Files, func(file results.RecordedFile) bool {
		switch {
		case !file.IsRegular() || results.IsStream(file.File):
			return false
		case file.Discarded:
			return bytes.Contains(file.Content, []byte(indexVariable)) || file.Executable && !file.Small
		}
		return (file.Executable || file.Size <= largestScript) && u.search(file.Checksum, u.plan.earlier.Path(r, file))
	})
}

func (u *indexUse) search(checksum, path string) bool {
	found, known := u.searched[checksum]
	if !known {
		found = mayContain(path, indexVariable)
		u.searched[checksum] = found
	}
	return found
}

// namesItsSource reports whether a result holds the path of the task that it followed, as the output of wc does.
func (u *indexUse) namesItsSource(r *results.Record) bool {
	source := fmt.Sprintf("%s/%d", u.stage.Each, r.Maker.Index)
	for _, value := range r.Task.Result {
		if bytes.Contains(value, []byte(source)) {
			return true
		}
	}
	return slices.ContainsFunc(r.Files, func(file results.RecordedFile) bool {
		return strings.Contains(file.Path+" "+file.Link, source) || bytes.Contains(file.Content, []byte(source)) ||
			file.IsRegular() && !file.Discarded && file.Size <= largestScript && mayContain(u.plan.earlier.Path(r, file), source)
	})
}

// mayContain is false only if a file could be read to its end, and lacks the text.
func mayContain(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	buffer := make([]byte, 32<<10)
	for kept := 0; ; {
		count, err := file.Read(buffer[kept:])
		seen := buffer[:kept+count]
		if bytes.Contains(seen, []byte(text)) {
			return true
		}
		if err != nil {
			return err != io.EOF
		}
		// The text may start at the end of one read.
		kept = copy(buffer, seen[max(len(seen)-len(text), 0):])
	}
}
