package application

import (
	"errors"
	"fmt"
	"os"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// MaxSize bounds an application as JSON.
	MaxSize = 512 * units.MiB
	// maxInputsOfStages bounds the inputs of all stages together.
	maxInputsOfStages = 300_000
)

var (
	errTooLarge              = fmt.Errorf("each stage is sent with its table, and these add up to more than the limit of %s; leave out columns, or join stages", MaxSize)
	errTooManyInputsOfStages = errors.New("the stages together have more than the limit of 300,000 inputs; give each stage only those that it reads, or pack them in an archive")
)

// totals adds up the stages of a file as they are read, so that reading ends at the first stage that passes a limit.
type totals struct {
	tasks, inputs int
	// read is the size of the tables' files, and sent that of the stages' tables, which stages with each repeat.
	read, sent units.Bytes
}

// addFile counts a table before it is read. The reader reports a file that is too large by itself, or cannot be opened.
func (t *totals) addFile(path string) error {
	if info, err := os.Stat(path); err == nil && units.Bytes(info.Size()) <= sweep.MaxTableSize {
		t.read += units.Bytes(info.Size())
	}
	if t.read > sweep.MaxTablesSize {
		return sweep.ErrTablesTooLarge
	}
	return nil
}

func (t *totals) addTasks(tasks api.Sweep) error {
	t.tasks, t.sent = t.tasks+sweep.Len(tasks), t.sent+tasks.Table.Size()
	switch {
	case t.tasks > sweep.MaxTasks:
		return errTooManyTasks
	case t.sent > MaxSize:
		return errTooLarge
	}
	return nil
}

func (t *totals) addInputs(lists []*collector) error {
	for _, list := range lists {
		t.inputs += len(list.found)
	}
	if t.inputs > maxInputsOfStages {
		return errTooManyInputsOfStages
	}
	return nil
}

// CheckListLength refuses a list that is too long for its key in the JSON of an application, while it is being read.
func CheckListLength(key string, length int) error {
	switch {
	case key == "stages" && length > maxStages:
		return fmt.Errorf("%s: %w", key, errTooManyStages)
	case (key == "inputs" || key == "task_inputs") && length > maxInputs:
		return fmt.Errorf("%s: %w", key, errTooManyInputs)
	}
	return nil
}
