package application

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

// maxTaskInputSize bounds the inputs of all of a stage's tasks together.
const maxTaskInputSize = 4096 * units.GiB

var errTaskInputsTooLarge = fmt.Errorf("the tasks' own files add up to more than the limit of %s; keep large data on the sites, and use {{data.NAME}}", maxTaskInputSize)

// inputPattern is one item of the inputs. wrap adds to an error the place where the item was written.
type inputPattern struct {
	text string
	wrap func(error) error
}

// findInputs adds to common what all tasks get, and lists what each gets beyond that.
func findInputs(patterns []inputPattern, rows api.Sweep, common *collector) ([]*collector, error) {
	var ofTasks []inputPattern
	for _, pattern := range patterns {
		if strings.Contains(pattern.text, "{{") && !exists(locate(common.folder, pattern.text)) {
			ofTasks = append(ofTasks, pattern)
		} else if err := common.add(pattern.text); err != nil {
			return nil, pattern.wrap(err)
		}
	}
	return findTaskInputs(ofTasks, rows, common)
}

// freezeInputs gives a stage the inputs that were found, with their checksums.
func freezeInputs(stage *api.Stage, common *collector, own []*collector, contents *checksumCache) (err error) {
	stage.Inputs, err = common.freeze(contents)
	for i := 0; err == nil && i < len(own); i++ {
		var frozen []api.Input
		frozen, err = own[i].freeze(contents)
		stage.TaskInputs = append(stage.TaskInputs, frozen)
	}
	return cmp.Or(err, checkTaskInputs(*stage))
}

// findTaskInputs lists, for each task, what the patterns with a {{name}} give it beyond the common inputs.
func findTaskInputs(items []inputPattern, rows api.Sweep, common *collector) ([]*collector, error) {
	if len(items) == 0 {
		return nil, nil
	}
	tasks, count := sweep.Len(rows), 0
	if tasks > maxInputs {
		return nil, items[0].wrap(errTooManyInputs)
	}
	own := make([]*collector, tasks)
	for i := range own {
		own[i] = common.newCollector()
	}
	for _, item := range items {
		template, err := command.Compile([]string{item.text}, sweep.Columns(rows))
		if err != nil {
			return nil, item.wrap(err)
		}
		for i, c := range own {
			before := len(c.found)
			if err := c.addOwn(template, i+1, sweep.Values(rows, i+1)); err != nil {
				return nil, item.wrap(fmt.Errorf("for task %d, %w", i+1, err))
			}
			count += len(c.found) - before
			if count > maxInputs {
				return nil, item.wrap(errTooManyInputs)
			}
		}
	}
	var size units.Bytes
	for _, c := range own {
		c.leaveOut(common)
		size += c.size
		if size > maxTaskInputSize {
			return nil, items[0].wrap(errTaskInputsTooLarge)
		}
	}
	return own, nil
}

// addOwn takes the files of one task. A value cannot lead out of the folder that the pattern names, or stand for all of it.
func (c *collector) addOwn(template command.Template, index int, values []string) error {
	name := template.Expand(index, values)[0]
	neutral := template.Expand(index, slices.Repeat([]string{"\x00"}, len(values)))[0]
	folder, _ := path.Split(neutral[:max(strings.IndexByte(neutral, 0), 0)])
	switch rest := strings.TrimPrefix(name, folder); {
	case !strings.Contains(neutral, "\x00"):
	case path.Clean(rest) == ".":
		return fmt.Errorf("a value is empty, so %q names none of its own files; fill it in", name)
	case !filepath.IsLocal(homedir.Expand(rest)):
		return fmt.Errorf("%q is outside the application's folder, so the task would not find it under that name; link it into the folder, and give the relative path", name)
	}
	if exists(locate(c.folder, name)) {
		return c.add(name)
	}
	return c.add(template.ExpandPatterns(index, values)[0])
}

func checkTaskInputs(stage api.Stage) error {
	if len(stage.TaskInputs) == 0 {
		return nil
	}
	if tasks := sweep.Len(stage.Sweep); len(stage.TaskInputs) != tasks {
		return fmt.Errorf("there are %d lists of a task's own inputs, for %d tasks", len(stage.TaskInputs), tasks)
	}
	count, size, common := 0, units.Bytes(0), layoutOf(stage.Inputs)
	for i, own := range stage.TaskInputs {
		if err := cmp.Or(checkInputs(own), common.checkNoClash(own)); err != nil {
			return fmt.Errorf("for task %d, %w", i+1, err)
		}
		for _, input := range own {
			size += input.Size
		}
		count += len(own)
		if count > maxInputs {
			return errTooManyInputs
		} else if size > maxTaskInputSize {
			return errTaskInputsTooLarge
		}
	}
	return nil
}

// layout tells, of each path that some inputs take, whether it is a file.
type layout map[string]bool

func layoutOf(inputs []api.Input) layout {
	l := layout{}
	for _, input := range inputs {
		l[input.Path] = !input.Mode.IsDir()
		for folder := path.Dir(input.Path); folder != "." && folder != "/"; folder = path.Dir(folder) {
			l[folder] = false
		}
	}
	return l
}

func (l layout) checkNoClash(more []api.Input) error {
	for name, isFile := range layoutOf(more) {
		if wasFile, taken := l[name]; taken && (isFile || wasFile) {
			return fmt.Errorf("%q is among the inputs of all tasks too; rename one", name)
		}
	}
	return nil
}

// AllInputs yields the inputs of all the tasks of an application, some more than once.
func AllInputs(app *api.Application) iter.Seq[api.Input] {
	return func(yield func(api.Input) bool) {
		for _, stage := range app.AllStages() {
			for _, input := range slices.Concat(stage.Inputs, stage.Container.Files(), slices.Concat(stage.TaskInputs...)) {
				if !yield(input) {
					return
				}
			}
		}
	}
}
