package web

import (
	"cmp"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// maxColumns is how many parameters, and how many results, a table of tasks shows.
const maxColumns = 8

type tasksPage struct {
	api.Status
	Stage               string
	Columns, ResultKeys []string
	Rows                []taskRow
	// Previous and Next are the starts of the pages around it, or -1.
	Previous, Next int
}

type taskRow struct {
	api.Task
	// Number counts through all the stages.
	Number  int
	Results []string
}

func showTasks(v *pageRequest) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	after := v.number("after", 0, max(status.Tasks.Total-1, 0))
	listed, err := v.broker.Tasks(v.Context(), status.ID, client.TaskQuery{After: after, Limit: rowsPerPage})
	if err != nil {
		return err
	}
	first := func(all []string) []string { return all[:min(len(all), maxColumns)] }
	page := tasksPage{Status: status, Columns: first(listed.Columns), ResultKeys: first(listed.ResultKeys), Previous: -1, Next: cmp.Or(listed.Next, -1)}
	if after > 0 {
		page.Previous = max(after-rowsPerPage, 0)
	}
	for i, task := range listed.Tasks {
		row := taskRow{Task: task, Number: after + i + 1}
		for _, key := range page.ResultKeys {
			row.Results = append(row.Results, results.Text(task.Result[key]))
		}
		row.Values = first(task.Values)
		page.Stage, page.Rows = task.Stage, append(page.Rows, row)
	}
	return v.show("tasks", "applications", "Tasks of "+status.Name, page)
}
