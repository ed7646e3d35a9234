package application

import (
	"errors"
	"reflect"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// checkInteractive refuses what makes no sense for an application that lasts as long as its user stays.
func checkInteractive(app api.Application) error {
	for _, stage := range app.Stages {
		if stage.Interactive {
			return errors.New("this key is for a whole application, not for a stage; move it to the top level")
		}
	}
	switch {
	case !app.Interactive:
		return nil
	case len(app.Command) > 0 || app.Script != "":
		return errors.New("it runs the shell that is opened in it, so it takes no command or script")
	case !reflect.ValueOf(app.Sweep).IsZero() || app.Retries > 0 || app.Speculate || app.Checkpoint != nil:
		return errors.New("it is one task that runs once, so it takes no sweep, retries, speculate or checkpoint")
	case app.Estimate > 0 || app.Deadline != (units.Deadline{}) || app.NotBefore != (units.Deadline{}):
		return errors.New("it starts as soon as it can and lasts until its user leaves, so it takes no estimate, deadline or not_before; a walltime limits it")
	case app.CoAllocate || app.Spread.MaxRanks > 0:
		return errors.New("it gets one lease of a fixed size, so it takes no co_allocate and no range of ranks")
	}
	return nil
}

// CheckSession finds whatever is wrong with a request for a session.
func CheckSession(request api.SessionRequest) error {
	const longestTerminalType = 100
	switch output, shell := request.Output, request.Shell; {
	case (output == nil) == (shell == nil):
		return errors.New("a session is for output or for a shell; give one of the two")
	case output != nil && min(output.After.Stdout, output.After.Stderr, output.Last) < 0:
		return errors.New("output: a count of bytes is below zero")
	case output != nil:
		return nil
	case shell.Terminal != nil && (len(shell.Terminal.Type) > longestTerminalType || strings.ContainsRune(shell.Terminal.Type, 0)):
		return errors.New("the terminal's type is not a name such as xterm; check TERM")
	case len(shell.Command) > 0 && strings.TrimSpace(shell.Command[0]) == "":
		return errors.New("the first word of the command is empty; that word names the program")
	default:
		return checkProgramText(strings.Join(shell.Command, " "))
	}
}
