package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/rs/zerolog"
	"golang.org/x/term"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

// answer prints the outcome of a command: the document with --json, or else the text.
func (c *cli) answer(document any, text string) error {
	if !c.settings.json {
		_, err := io.WriteString(c.Stdout, text)
		return ignoreBrokenPipe(err)
	}
	c.answered = true
	encoder := json.NewEncoder(c.Stdout)
	encoder.SetIndent("", "  ")
	return ignoreBrokenPipe(encoder.Encode(document))
}

// ignoreBrokenPipe drops the error from writing to a program, such as head, that has stopped reading.
func ignoreBrokenPipe(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// textOutput is where text for people goes before the answer: stdout, or stderr with --json.
func (c *cli) textOutput() io.Writer {
	if c.settings.json {
		return c.Stderr
	}
	return c.Stdout
}

// notef puts a line on stderr.
func (c *cli) notef(format string, args ...any) {
	fmt.Fprintln(c.Stderr, display.Text(fmt.Sprintf(format, args...)))
}

// errorDocument is the JSON answer of a command that fails.
type errorDocument struct {
	Error    string `json:"error"`
	ExitCode int    `json:"exit_code"`
}

// printError tells the user of the error that ends a command.
func (c *cli) printError(err error) {
	if _, told := errors.AsType[reportedError](err); told {
		return
	}
	c.notef("gridbroker: %v", err)
	if api.Unauthorized(err) {
		c.notef("The broker's admin makes a token with `gridbroker token create`. It goes in --token-file or %s.", tokenVariable)
	}
	if !c.settings.json || c.answered {
		return
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Quote != nil {
		_ = c.answer(refusal.Quote, "")
	} else {
		_ = c.answer(errorDocument{err.Error(), ExitCode(err)}, "")
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *cli) newProgress() *display.Progress {
	// Log lines would tear the bars.
	withBars := isTerminal(c.Stderr) && os.Getenv("TERM") != "dumb" && c.settings.logLevel >= zerolog.ErrorLevel
	return display.NewProgress(c.Stderr, withBars, c.now())
}

// commandLine gives a command, ready to paste, that reaches the same broker.
func (c *cli) commandLine(words ...string) string {
	line := append([]string{"gridbroker"}, words...)
	if !c.settings.stateIsDefault && c.settings.remote.urls == "" {
		line = append(line, "--state", c.settings.state)
	}
	return shellescape.QuoteCommand(append(line, c.settings.remote.flags...))
}

// nextSteps says what the user can do about an application that needs them.
func (c *cli) nextSteps(status api.Status) string {
	var steps []display.Step
	add := func(purpose, command string, flags ...string) {
		line := c.commandLine(append([]string{command, status.ID}, flags...)...)
		steps = append(steps, display.Step{Command: line, Purpose: purpose})
	}
	advice := firstAdvice(status)
	if status.Tasks.Failed > 0 && status.Interactive == nil {
		add("see what the failed tasks printed", "logs", "--failed")
	}
	switch {
	case status.Cleaned, status.Interactive != nil:
	case status.Open && status.State == api.OutOfBudget:
		if !status.NeedsGrant && !status.NeedsAllocation {
			add("raise the budget, so that more tasks can run", "amend", flagsToGoOn(status)...)
		}
		add("or end it", "close")
	case status.Open && status.Tasks.Unfinished() == 0:
		steps = append(steps, display.Step{Command: c.commandLine("exec", status.ID) + " -- COMMAND", Purpose: "run a task"})
		add("end it", "close")
	case status.NeedsGrant && advice.Credits > 0:
		add(fmt.Sprintf("go on, once an admin has granted the account the %s credits that the rest should need", advice.Credits), "resume")
	case status.NeedsGrant:
		add("go on, once an admin has granted the account more credits", "resume")
	case status.NeedsAllocation && status.Grid == "":
		add("go on, once a site has raised its allocation; finished tasks are kept", "resume")
	case status.NeedsAllocation:
		add("go on, once you have raised an allocation in that file; finished tasks are kept", "resume", "--grid", "FILE")
	case status.State == api.OutOfBudget:
		purpose := "unless you have done so, raise the budget to N credits in all"
		if !advice.Empty() {
			purpose = "raise the limits to what the rest should need"
		} else if status.HasCaps() {
			purpose = "unless you have done so, raise a site's cap to N credits"
		}
		add(purpose, "amend", flagsToGoOn(status)...)
		add("then go on; finished tasks are kept", "resume")
	case status.State == api.Failed:
		if flags := advice.Flags(); flags != nil {
			add("run again what did not succeed, with more than it ran out of", "retry", flags...)
		} else {
			add("run again what did not succeed", "retry")
		}
		// A batch script without --inputs reads its folder as it is, and the script itself cannot be refreshed.
		if source := status.Source; source.File != "" && (source.Batch == nil || len(source.Inputs) > 0) {
			add("the same, if you have mended an input", "retry", append(advice.Flags(), "--refresh-inputs")...)
		}
		if status.StoppedEarly {
			add("or run only the tasks that have not run", "resume")
		}
	case isRefused(status):
		if !slices.ContainsFunc(status.Advice, func(a api.Advice) bool { return !a.Empty() }) {
			add("go on under limits that it can keep; finished tasks are kept", "resume", append(flagsToGoOn(status), "--deadline", "WHEN")...)
		}
		for _, other := range status.Advice {
			if !other.Empty() {
				add("go on under limits that it can keep; finished tasks are kept", "resume", other.Flags()...)
			}
		}
		add("or go as far as the present budget pays", "resume")
	case status.Paused && !status.State.Ended():
		add("go on; finished tasks are kept", "resume")
	case status.Paused && status.OpenLeases > 0:
		add("settle the open leases", "resume")
	case status.State == api.Waiting:
		add("see what it waits for", "why")
	}
	if len(steps) == 0 {
		return ""
	}
	return "\nNext:\n" + display.Steps(steps...)
}

func firstAdvice(status api.Status) api.Advice {
	if len(status.Advice) == 0 {
		return api.Advice{}
	}
	return status.Advice[0]
}

// flagsToGoOn gives the limits that an application is advised or, if there are none, shows how to write a budget.
func flagsToGoOn(status api.Status) []string {
	switch advice := firstAdvice(status); {
	case !advice.Empty():
		return advice.Flags()
	case status.HasCaps():
		return []string{"--budget", "SITE=N"}
	}
	return []string{"--budget", "N"}
}
