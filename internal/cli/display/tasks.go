package display

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// TaskTable lists tasks page by page, with a header for each stage. The zero value is ready.
type TaskTable struct {
	stage string
	// table is nil until the first task. It keeps no rows between pages, only the widths of its columns.
	table *table
}

// Page gives the lines for the tasks of a page.
func (t *TaskTable) Page(page api.TaskPage) (text string) {
	if len(page.Tasks) == 0 {
		return ""
	}
	if stage := page.Tasks[0].Stage; t.table == nil || stage != t.stage {
		if t.table != nil {
			text = "\n"
		}
		header := slices.Concat([]string{"TASK"}, page.Columns, []string{"STATE", "SITE", "NODE", "JOB", "TIME", "CPU", "MEMORY", "REASON"})
		t.stage, t.table = stage, newTable("l"+strings.Repeat("l", len(page.Columns))+"llllrrrl", header...)
	}
	for _, task := range page.Tasks {
		row := make([]string, 1+len(page.Columns))
		row[0] = TaskID(task)
		copy(row[1:], task.Values)
		t.table.add(append(row, taskCells(task)...)...)
	}
	text += t.table.String()
	t.table.rows = nil
	return text
}

func taskCells(task api.Task) []string {
	const none = "-"
	state, node, runtime, cpu, memory := string(task.State), none, none, none, none
	if task.Cancelled && task.State == api.TaskRunning {
		state = "stopping"
	}
	if len(task.Nodes) > 0 {
		node = task.Nodes[0]
	}
	if len(task.Nodes) > 1 {
		node += "+" + strconv.Itoa(len(task.Nodes)-1)
	}
	if task.Site != "" {
		runtime = seconds(task.Runtime)
	}
	if task.Usage != (api.Usage{}) {
		cpu, memory = seconds(task.CPUTime), roughSize(task.PeakMemory)
	}
	if task.PeakIsBound {
		memory = "<" + memory
	}
	reason := task.Reason
	if task.ReusedFrom != nil {
		reason = "reused from application " + task.ReusedFrom.Application
	}
	if saved := task.Checkpoint; saved != nil {
		reason = strings.TrimPrefix(reason+"; it has a checkpoint with "+seconds(saved.Runtime)+" of work", "; ")
	}
	return []string{state, cmp.Or(task.Site, none), node, cmp.Or(task.Job, none), runtime, cpu, memory, reason}
}

// roughSize rounds up to whole MiB.
func roughSize(size units.Bytes) string {
	return ((size + units.MiB - 1) / units.MiB * units.MiB).String()
}
