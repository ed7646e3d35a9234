package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

// taskLog is a task with its two streams.
type taskLog struct {
	task           api.Task
	columns        []string
	stdout, stderr []byte
}

func (l taskLog) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Stage    string        `json:"stage,omitempty"`
		Index    int           `json:"index"`
		State    api.TaskState `json:"state"`
		ExitCode *int          `json:"exit_code"`
		Reason   string        `json:"reason,omitempty"`
		Stdout   string        `json:"stdout"`
		Stderr   string        `json:"stderr"`
	}{l.task.Stage, l.task.Index, l.task.State, l.task.ExitCode, l.task.Reason, string(l.stdout), string(l.stderr)})
}

// text gives each stream under a heading. A task that succeeded in silence gives nothing.
func (l taskLog) text() string {
	var out strings.Builder
	name := display.TaskName(l.task, l.columns)
	if l.task.State == api.TaskFailed {
		fmt.Fprintf(&out, "==> %s failed: %s\n", name, display.Line(l.task.Reason))
	}
	add := func(stream string, content []byte) {
		if len(content) > 0 {
			fmt.Fprintf(&out, "==> %s %s\n%s\n", name, stream, strings.TrimSuffix(string(content), "\n"))
		}
	}
	add("stdout", l.stdout)
	add("stderr", l.stderr)
	return out.String()
}

func (c *cli) printRawLog(log taskLog) error {
	if c.settings.json {
		return c.answer(log, "")
	}
	_, stdoutErr := c.Stdout.Write(log.stdout)
	_, stderrErr := c.Stderr.Write(log.stderr)
	return errors.Join(stdoutErr, stderrErr)
}

// logPrinter prints tasks one by one, as text or as the items of a JSON list,
// and remembers which it has seen.
type logPrinter struct {
	cli     *cli
	printed bool
	// Every task up to the position seenUpTo is seen; seen holds those beyond it.
	seenUpTo int
	seen     map[int]bool
}

func (p *logPrinter) hasSeen(position int) bool { return position <= p.seenUpTo || p.seen[position] }

func (p *logPrinter) print(log taskLog, position int) error {
	p.seen[position] = true
	for p.seen[p.seenUpTo+1] {
		p.seenUpTo++
		delete(p.seen, p.seenUpTo)
	}
	if p.cli.settings.json {
		return p.printItem(log)
	}
	text := log.text()
	if text == "" {
		return nil
	}
	if isTerminal(p.cli.Stdout) {
		text = display.Text(text)
	}
	p.printed = true
	_, err := io.WriteString(p.cli.Stdout, text)
	return err
}

func (p *logPrinter) printItem(log taskLog) error {
	item, err := log.MarshalJSON()
	if err != nil {
		return err
	}
	before := "["
	if p.printed {
		before = ","
	}
	p.printed, p.cli.answered = true, true
	_, err = fmt.Fprintf(p.cli.Stdout, "%s\n  %s", before, item)
	return err
}

func (p *logPrinter) finish(query logQuery) (err error) {
	switch asJSON := p.cli.settings.json; {
	case asJSON && p.printed:
		_, err = io.WriteString(p.cli.Stdout, "\n]\n")
	case asJSON:
		err = p.cli.answer([]taskLog{}, "")
	case !p.printed && query.failed:
		p.cli.notef("No task has failed.")
	case !p.printed:
		p.cli.notef("No finished task has printed anything.")
	}
	return err
}
