package application

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxNameLength = 200
	maxRetries    = 100
	// maxProgramSize keeps a command or a script within what Linux takes as one argument.
	maxProgramSize = 120 * units.KiB
	// maxNames bounds what a command can grow to once its {{names}} are replaced.
	maxNames = 1000
)

// Check finds whatever is wrong with an application, wherever it came from.
// Its error starts with the key at fault. It reads no file and no clock.
func Check(app api.Application) error {
	if key, err := checkSettings(app); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if len(app.Stages) == 0 {
		return checkStageAndInputs(app.Stage, nil)
	}
	if !reflect.ValueOf(app.Stage).IsZero() {
		return errors.New("stages: there is work outside them as well; give each stage all of its own keys")
	}
	if fault := checkGraph(app.Stages); fault != nil {
		return fmt.Errorf("stages: number %d: %s: %w", fault.stage+1, fault.key, fault.err)
	}
	for _, stage := range app.Stages {
		err := checkStageAndInputs(stage.Stage, stage.Sources())
		if err == nil && stage.AllowFailed && len(stage.Sources()) == 0 {
			err = errors.New("allow_failed: it waits for no stage; set it on the stages that wait for this one")
		}
		if err != nil {
			return fmt.Errorf("stages: %s: %w", stage.Name, err)
		}
	}
	return nil
}

// checkStageAndInputs checks a stage that waits for the stages named in after.
func checkStageAndInputs(stage api.Stage, after []string) error {
	if key, err := checkStage(stage); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if err := cmp.Or(checkInputs(stage.Inputs), checkTaskInputs(stage), checkRoomForOutputs(stage, after)); err != nil {
		return fmt.Errorf("inputs: %w", err)
	}
	return nil
}

// keyError is a key and what is wrong with it. Its err is nil if the key is fine.
type keyError struct {
	key string
	err error
}

func firstError(findings ...keyError) (key string, err error) {
	for _, found := range findings {
		if found.err != nil {
			return found.key, found.err
		}
	}
	return "", nil
}

// checkSettings checks what all stages share, and names the key at fault.
func checkSettings(app api.Application) (key string, err error) {
	return firstError(
		keyError{"name", checkName(app.Name)},
		keyError{"budget", CheckBudget(app.Budget, app.SiteBudgets)},
		keyError{"sample_budget", checkSampleBudget(app.SampleBudget)},
		keyError{"deadline", checkDeadline(app.Deadline)},
		keyError{"not_before", cmp.Or(checkDeadline(app.NotBefore), checkStart(app))},
		keyError{"optimize", checkObjective(app.Optimize)},
		keyError{"class", checkClass(app)},
		keyError{"interactive", checkInteractive(app)},
		keyError{"open", checkOpen(app)},
		keyError{"max_running", checkMaxRunning(app)},
	)
}

// checkStage checks all of a stage but its inputs, and names the key at fault.
func checkStage(stage api.Stage) (key string, err error) {
	if err := sweep.Check(stage.Sweep); err != nil {
		return "sweep", err
	}
	parameters := sweep.Columns(stage.Sweep)
	withData := command.WithData(parameters, command.DataSets(stage.Command, stage.Env, parameters))
	requestKey, requestErr := checkRequests(stage)
	if !slices.Contains([]string{"estimate", "walltime", "per_task"}, requestKey) {
		requestKey = "resources." + requestKey
	}
	inPlaceKey, inPlaceErr := checkInPlace(stage)
	return firstError(
		keyError{"script", checkScript(stage, parameters)},
		keyError{"batch", checkBatch(stage)},
		keyError{"command", checkCommand(stage, withData)},
		keyError{"env", checkEnv(stage.Env, withData)},
		keyError{"setup", checkSetup(stage.Setup)},
		keyError{"workdir", checkWorkdir(stage)},
		keyError{"container", checkContainer(stage.Container)},
		keyError{"sites", checkSites(stage.Sites)},
		keyError{"outputs", checkOutputs(stage.Outputs, parameters)},
		keyError{"estimate", checkDuration(stage.Estimate)},
		keyError{"walltime", checkDuration(stage.Walltime)},
		keyError{"checkpoint", checkCheckpoint(stage.Checkpoint, parameters)},
		keyError{inPlaceKey, inPlaceErr},
		keyError{"co_allocate", checkCoAllocation(stage)},
		keyError{"retries", checkAmount(stage.Retries, maxRetries)},
		keyError{"max_failures", checkOptional(stage.MaxFailures, sweep.MaxTasks)},
		keyError{requestKey, requestErr},
	)
}

// checkStart checks that not_before is earlier than the deadline. It skips the check if only one of the two is a
// duration, because that needs the current time.
func checkStart(app api.Application) error {
	if app.NotBefore.At.IsZero() != app.Deadline.At.IsZero() {
		return nil
	}
	return checkStartFrom(time.Unix(0, 0), app)
}

func checkStartFrom(now time.Time, app api.Application) error {
	start, end := app.NotBefore.From(now), app.Deadline.From(now)
	if !start.IsZero() && !end.IsZero() && !start.Before(end) {
		return errors.New("it is not before the deadline, so nothing could run in time; give an earlier start, or a later deadline")
	}
	return nil
}

func checkClass(app api.Application) error {
	if app.Class == market.Deadline && app.Deadline == (units.Deadline{}) {
		return errors.New("the class deadline needs a deadline; give one")
	}
	if app.Class == market.BestEffort && slices.ContainsFunc(app.AllStages(), func(s api.NamedStage) bool { return s.CoAllocate }) {
		return errors.New("best effort cannot reserve nodes, which co_allocate needs; keep one of the two")
	}
	return app.Class.Check()
}

func checkCoAllocation(stage api.Stage) error {
	if stage.CoAllocate && stage.Spread.Nodes < 2 && stage.Spread.Ranks < 2 && stage.PerTask["nodes"]+stage.PerTask["ranks"] == "" {
		return errors.New("it is for a task that can span nodes; give ranks, or nodes")
	}
	return nil
}

func checkName(name string) error {
	if utf8.RuneCountInString(name) > maxNameLength {
		return fmt.Errorf("%.20q... is longer than the limit of %d characters", name, maxNameLength)
	}
	return checkPrintable(name)
}

// checkPrintable refuses what could change the look of a terminal or a log.
func checkPrintable(text string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, spelling.IsUnsafe) {
		return fmt.Errorf("%q has a character that cannot be printed; remove it", text)
	}
	return nil
}

func checkAmount[T ~int | ~int64](amount, most T) error {
	if amount < 0 || amount > most {
		return fmt.Errorf("%v is out of range; give from 0 to %v", amount, most)
	}
	return nil
}

func checkOptional[T ~int | ~int64](amount *T, most T) error {
	if amount == nil {
		return nil
	}
	return checkAmount(*amount, most)
}

func checkDuration(s units.Seconds) error {
	if d := s.Duration(); d < 0 || d > units.MaxDuration {
		return fmt.Errorf("%s is out of range; give from 0s to %s", units.FormatDuration(d), units.FormatDuration(units.MaxDuration))
	}
	return nil
}

func checkDeadline(deadline units.Deadline) error {
	switch year := deadline.At.Year(); {
	case deadline.At.IsZero():
		return checkDuration(deadline.After)
	case deadline.After != 0:
		return errors.New("it is both a moment and a duration; keep one")
	case year < 1970 || year > 2200: // beyond, nanoseconds since 1970 overflow
		return fmt.Errorf("the year %d is out of range", year)
	}
	return nil
}

func checkObjective(objective api.Objective) error {
	known := []string{string(api.OptimizeCost), string(api.OptimizeTime), string(api.OptimizeBalanced)}
	if objective == "" || slices.Contains(known, string(objective)) {
		return nil
	}
	return fmt.Errorf("%.40q is not an objective; %s", objective, spelling.Suggest(string(objective), known, "%q"))
}

func checkScript(stage api.Stage, parameters []string) error {
	switch {
	case stage.Script == "":
		return nil
	case len(stage.Command) > 0:
		return errors.New("there is a command as well; keep one of the two")
	case strings.TrimSpace(stage.Script) == "":
		return errors.New("it is empty")
	}
	// A batch script was not written for gridbroker, so its $PARAM_name is its own.
	if err := checkProgramText(stage.Script); err != nil || stage.Batch != nil {
		return err
	}
	return command.CheckScript(stage.Script, parameters)
}

func checkCommand(stage api.Stage, parameters []string) error {
	switch {
	case stage.Script != "" || stage.Interactive || stage.Open:
		return nil
	case len(stage.Command) == 0:
		return errors.New("there is nothing to run; give a command or a script")
	case strings.TrimSpace(stage.Command[0]) == "":
		return errors.New("its first word is empty; that word names the program")
	}
	if err := checkProgramText(strings.Join(stage.Command, " ")); err != nil {
		return err
	}
	names := command.Names(stage.Command)
	if len(names) > maxNames {
		return fmt.Errorf("it has more than the limit of %d {{names}}", maxNames)
	}
	_, err := command.Compile(stage.Command, parameters)
	return err
}

func checkProgramText(text string) error {
	switch {
	case units.Bytes(len(text)) > maxProgramSize:
		return fmt.Errorf("it is longer than the limit of %s; put it in a file, and list that in inputs", maxProgramSize)
	case strings.IndexByte(text, 0) >= 0:
		return errors.New("it has a NUL character, which no program can receive")
	case !utf8.ValidString(text):
		return errors.New("it is not UTF-8 text")
	}
	return nil
}
