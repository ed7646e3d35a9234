package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// stateFlag is the --state of tasks. Every other command takes the state folder under that
// name, so here it takes both, and may be given once for each.
type stateFlag struct {
	tasks  api.TaskState
	folder string
}

func taskStates() (names []string) {
	for _, state := range api.TaskStates() {
		names = append(names, string(state))
	}
	return names
}

func (f *stateFlag) Set(text string) error {
	isState := slices.Contains(taskStates(), text)
	switch info, err := os.Stat(text); {
	case isState && f.tasks != "" && f.tasks != api.TaskState(text):
		return fmt.Errorf("the state %s is given too; list one state at a time", f.tasks)
	case isState:
		f.tasks = api.TaskState(text)
	case strings.Contains(text, "/") || err == nil && info.IsDir():
		f.folder = text
	default:
		return fmt.Errorf("it is neither the state of a task nor a folder; %s", spelling.Suggest(text, taskStates(), "%q"))
	}
	return nil
}

// String gives the folder, as that is what the settings read.
func (f *stateFlag) String() string { return f.folder }

func (f *stateFlag) Type() string { return "string" }
