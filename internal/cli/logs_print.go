package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// taskLog is a task with its two streams.
type taskLog struct {
	task           api.Task
	columns        []string
	stdout, stderr logStream
}

// writeJSON writes one object. It adds the streams piece by piece, as they may not fit in memory.
func (l taskLog) writeJSON(w io.Writer, before, after string) error {
	head, err := json.Marshal(struct {
		Stage    string        `json:"stage,omitempty"`
		Index    int           `json:"index"`
		State    api.TaskState `json:"state"`
		ExitCode *int          `json:"exit_code"`
		Reason   string        `json:"reason,omitempty"`
	}{l.task.Stage, l.task.Index, l.task.State, l.task.ExitCode, l.task.Reason})
	if err != nil {
		return err
	}
	escape := func(text string) string {
		quoted, _ := json.Marshal(text) // No string fails to encode.
		return string(quoted[1 : len(quoted)-1])
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	fmt.Fprintf(out, `%s%s,"stdout":"`, before, head[:len(head)-1])
	stdoutErr := l.stdout.writeEscaped(out, escape)
	fmt.Fprint(out, `","stderr":"`)
	stderrErr := l.stderr.writeEscaped(out, escape)
	fmt.Fprint(out, `"}`, after)
	return cmp.Or(stdoutErr, stderrErr, out.Flush())
}

// isBlank reports whether the task did not fail and printed nothing.
func (l taskLog) isBlank() bool {
	return l.task.State != api.TaskFailed && l.stdout.size+l.stderr.size == 0
}

// writeText writes each stream under a heading.
func (l taskLog) writeText(w io.Writer, escape func(string) string) error {
	out, name := bufio.NewWriter(w), escape(display.TaskName(l.task, l.columns))
	if l.task.State == api.TaskFailed {
		fmt.Fprintf(out, "==> %s failed: %s\n", name, display.Line(l.task.Reason))
	}
	add := func(title string, stream logStream) error {
		if stream.size == 0 {
			return nil
		}
		fmt.Fprintf(out, "==> %s %s\n", name, title)
		err := stream.writeEscaped(out, escape)
		if !stream.endsLine() {
			fmt.Fprintln(out)
		}
		return err
	}
	return cmp.Or(add("stdout", l.stdout), add("stderr", l.stderr), out.Flush())
}

// noteLosses adds to lost the streams that are damaged or missing at the broker.
func (l taskLog) noteLosses(lost *results.IncompleteError) {
	lost.Add(display.TaskID(l.task)+"/stdout", l.stdout.loss)
	lost.Add(display.TaskID(l.task)+"/stderr", l.stderr.loss)
}

func (l taskLog) close() {
	l.stdout.close()
	l.stderr.close()
}

func (c *cli) printRawLog(log taskLog) error {
	defer log.close()
	if c.settings.json {
		c.answered = true
		return log.writeJSON(c.Stdout, "", "\n")
	}
	_, stdoutErr := io.Copy(c.Stdout, log.stdout.reader())
	_, stderrErr := io.Copy(c.Stderr, log.stderr.reader())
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
	lost     results.IncompleteError
}

func (p *logPrinter) hasSeen(position int) bool { return position <= p.seenUpTo || p.seen[position] }

func (p *logPrinter) print(log taskLog, position int) error {
	defer log.close()
	log.noteLosses(&p.lost)
	p.seen[position] = true
	for p.seen[p.seenUpTo+1] {
		p.seenUpTo++
		delete(p.seen, p.seenUpTo)
	}
	if p.cli.settings.json {
		return p.printItem(log)
	}
	if log.isBlank() {
		return nil
	}
	p.printed = true
	if isTerminal(p.cli.Stdout) {
		return log.writeText(p.cli.Stdout, display.Text)
	}
	return log.writeText(p.cli.Stdout, func(text string) string { return text })
}

func (p *logPrinter) printItem(log taskLog) error {
	before := "["
	if p.printed {
		before = ","
	}
	p.printed, p.cli.answered = true, true
	return log.writeJSON(p.cli.Stdout, before+"\n  ", "")
}

func (p *logPrinter) finish(query logQuery) (err error) {
	switch asJSON := p.cli.settings.json; {
	case asJSON && p.printed:
		_, err = io.WriteString(p.cli.Stdout, "\n]\n")
	case asJSON:
		err = p.cli.answer([]taskLog{}, "")
	case !p.printed && query.failed:
		p.cli.notef("No task has failed.")
	case !p.printed && p.lost.Err() == nil:
		p.cli.notef("No finished task has printed anything.")
	}
	return err
}
