package web

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	// maxColumns is how many parameters, and how many results, a table of tasks shows.
	maxColumns = 8
	// otherCauses is the "cause" of the failed tasks that the table of failures leaves out.
	otherCauses = "(other)"
)

type tasksPage struct {
	*list
	Application api.Status
	Tables      []taskTable
	// Back is where the buttons of a row lead back to.
	Back string
}

// taskTable has the tasks of one stage.
type taskTable struct {
	Stage               string
	Columns, ResultKeys []string
	// MoreColumns counts the parameters and results that it leaves out.
	MoreColumns int
	Damage      string
	Rows        []taskRow
}

type taskRow struct {
	api.Task
	// Number counts through all the stages.
	Number int
	Cells  []taskCell
	// Action is "cancel" or "retry" if either can be done to the task.
	Action string
}

// taskCell is the value of a parameter or a result.
type taskCell struct{ Label, Text string }

func showTasks(v *pageRequest) (err error) {
	page := tasksPage{list: &list{address: v.URL, usualSort: "task", Hint: "A value, NAME=VALUE, or #7 for task 7"}, Back: v.URL.RequestURI()}
	if page.Application, err = v.broker.Status(v.Context(), v.PathValue("id")); err != nil {
		return err
	}
	query := v.URL.Query()
	search := api.TaskSearch{
		Text: query.Get("q"), State: api.TaskState(query.Get("state")), Stage: query.Get("stage"), Site: query.Get("site"), Cause: query.Get("cause"),
		Sort: query.Get("sort"), Limit: rowsPerPage,
	}
	if search.Cause == otherCauses {
		search.Cause, search.OtherCauses = "", true
	}
	var found api.TaskMatches
	status, err := page.fetchPage(v, func(after int) (_ int, err error) {
		search.After = after
		found, err = v.broker.SearchTasks(v.Context(), page.Application.ID, search)
		return found.Matches, err
	})
	if err != nil {
		return err
	}
	for _, stage := range found.Stages {
		page.Tables = append(page.Tables, taskTableOf(page.Application, stage))
	}
	page.addMenus(found.Failures)
	page.count(found.Matches, found.Total, "task")
	return v.showAs(status, "tasks", "applications", "Tasks of "+page.Application.Name, page)
}

func (p *tasksPage) addMenus(failures []api.Failure) {
	var stages, sites, reasons []string
	for _, stage := range p.Application.Stages {
		stages = append(stages, stage.Name)
	}
	for _, site := range p.Application.Sites {
		sites = append(sites, site.Name)
	}
	unlisted := p.Application.Tasks.Failed
	for _, failure := range failures {
		unlisted -= failure.Tasks
		if !slices.Contains(reasons, failure.Reason) {
			reasons = append(reasons, failure.Reason)
		}
	}
	causes := optionsOf(reasons)
	if unlisted > 0 {
		causes = append(causes, filterOption{otherCauses, "Other causes"})
	}
	p.addFilter("state", "State", "Any", optionsOf(api.TaskStates()))
	p.addFilter("stage", "Stage", "Any", optionsOf(stages))
	p.addFilter("site", "Site", "Any", optionsOf(sites))
	p.addFilter("cause", "Cause of failure", "Any", causes)
	p.addSortMenu("Number", p.sortColumns())
}

func (p *tasksPage) sortColumns() []filterOption {
	columns := []filterOption{{"task", "Task"}, {"state", "State"}}
	add := func(column filterOption) {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	for _, table := range p.Tables {
		for _, name := range table.Columns {
			add(filterOption{"parameter." + name, name})
		}
		for _, key := range table.ResultKeys {
			add(filterOption{"result." + key, "result." + key})
		}
	}
	return append(columns, filterOption{"site", "Site"}, filterOption{"runtime", "Time"}, filterOption{"attempts", "Attempts"})
}

func taskTableOf(app api.Status, stage api.TaskPage) taskTable {
	first := func(all []string) []string { return all[:min(len(all), maxColumns)] }
	table := taskTable{Stage: stage.Tasks[0].Stage, Columns: first(stage.Columns), ResultKeys: first(stage.ResultKeys), Damage: stage.Damage}
	table.MoreColumns = len(stage.Columns) + len(stage.ResultKeys) - len(table.Columns) - len(table.ResultKeys)
	offset := 0
	if at := slices.IndexFunc(app.Stages, func(s api.StageStatus) bool { return s.Name == table.Stage }); at >= 0 {
		offset = app.Stages[at].Offset
	}
	for _, task := range stage.Tasks {
		row := taskRow{Task: task, Number: offset + task.Index, Action: taskAction(app, task)}
		for i, name := range table.Columns {
			row.Cells = append(row.Cells, taskCell{name, task.Values[i]})
		}
		for _, key := range table.ResultKeys {
			row.Cells = append(row.Cells, taskCell{"result." + key, results.Text(task.Result[key])})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func taskAction(app api.Status, task api.Task) string {
	switch page := (taskPage{Task: task, Application: app}); {
	case page.CanRetry():
		return "retry"
	case page.CanCancel():
		return "cancel"
	}
	return ""
}
