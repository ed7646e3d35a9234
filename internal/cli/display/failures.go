package display

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

const (
	maxReasons      = 8
	maxExampleRunes = 200
)

// Failures groups failed tasks by their stage and reason. The zero value is empty.
type Failures struct {
	groups []failureGroup
	// others counts the tasks whose reason came after the first mostReasons.
	others int
}

type failureGroup struct {
	stage   string
	reason  string
	count   int
	example string
	stderr  string
}

// Add counts a failed task, whose values have these columns.
func (f *Failures) Add(task api.Task, columns []string) {
	reason := cmp.Or(task.Reason, "no reason given")
	switch i := slices.IndexFunc(f.groups, func(g failureGroup) bool { return g.stage == task.Stage && g.reason == reason }); {
	case i >= 0:
		f.groups[i].count++
	case len(f.groups) == maxReasons:
		f.others++
	default:
		f.groups = append(f.groups, failureGroup{task.Stage, reason, 1, TaskName(task, columns), lastStderrLine(task)})
	}
}

// String shows each reason once, the commonest first, with an example.
func (f *Failures) String() string {
	var out strings.Builder
	commonestFirst := func(a, b failureGroup) int { return b.count - a.count }
	for _, group := range slices.SortedStableFunc(slices.Values(f.groups), commonestFirst) {
		tasks := wording.Count(group.count, "task")
		if group.stage != "" {
			tasks += " of " + Line(group.stage)
		}
		fmt.Fprintf(&out, "%s failed: %s\n  such as %s\n", tasks, Line(group.reason), group.example)
		if !strings.Contains(group.reason, group.stderr) {
			fmt.Fprintf(&out, "  whose stderr ends: %s\n", Line(shorten(group.stderr)))
		}
	}
	if f.others > 0 {
		fmt.Fprintf(&out, "%s failed for other reasons\n", wording.Count(f.others, "task"))
	}
	return out.String()
}

// TaskID gives INDEX or STAGE/INDEX, as logs takes them.
func TaskID(task api.Task) string { return path.Join(Line(task.Stage), strconv.Itoa(task.Index)) }

// TaskName gives a task's id and parameters, such as "task 3 (from=1 to=9)".
func TaskName(task api.Task, columns []string) string {
	pairs := parameterPairs(columns, task.Values)
	if pairs == "" {
		return "task " + TaskID(task)
	}
	return fmt.Sprintf("task %s (%s)", TaskID(task), Line(pairs))
}

func lastStderrLine(task api.Task) string {
	for _, file := range task.Files {
		if file.Path == "stderr" {
			text := strings.TrimSpace(string(file.Content))
			return text[strings.LastIndexByte(text, '\n')+1:]
		}
	}
	return ""
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxExampleRunes {
		return string(runes[:maxExampleRunes]) + "..."
	}
	return text
}
