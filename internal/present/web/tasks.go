package web

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/tail"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	// maxColumns is how many parameters, and how many results, a table of tasks shows.
	maxColumns = 8
	// streamTailSize is how much of the end of a task's stdout or stderr a page shows.
	streamTailSize = 64 << 10
	maxFiles       = 200
)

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

// task gives the task that the URL names, and the names of its parameters.
func (v *pageRequest) task() (api.Task, []string, error) {
	number, err := strconv.Atoi(v.PathValue("task"))
	if err != nil || number < 1 || number > math.MaxInt32 {
		return api.Task{}, nil, notFound("task")
	}
	page, err := v.broker.Tasks(v.Context(), v.PathValue("id"), client.TaskQuery{After: number - 1, Limit: 1})
	if err != nil || len(page.Tasks) == 0 {
		return api.Task{}, nil, cmp.Or(err, notFound("task"))
	}
	return page.Tasks[0], page.Columns, nil
}

type taskPage struct {
	api.Task
	Application api.Status
	Path        string
	Facts       [][2]string
	Streams     []stream
	MoreFiles   int
}

type stream struct {
	Name, Text string
	Cut        bool
}

func showTask(v *pageRequest) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	task, columns, err := v.task()
	if err != nil {
		return err
	}
	page := taskPage{Task: task, Application: status, Path: v.URL.EscapedPath(), MoreFiles: max(len(task.Files)-maxFiles, 0)}
	for i, column := range columns {
		page.Facts = append(page.Facts, [2]string{column, task.Values[i]})
	}
	for _, key := range slices.Sorted(maps.Keys(task.Result)) {
		page.Facts = append(page.Facts, [2]string{"result." + key, results.Text(task.Result[key])})
	}
	if task.ReusedFrom != nil {
		page.Facts = append(page.Facts, [2]string{"reused from", "application " + task.ReusedFrom.Application})
	}
	for _, file := range task.Files {
		if !results.IsStream(file) {
			continue
		}
		end := tail.Buffer{Size: streamTailSize}
		if err := results.Copy(v.Context(), &end, v.broker, status.ID, file); err != nil {
			fmt.Fprintf(&end, "[%v]", err)
		}
		page.Streams = append(page.Streams, stream{file.Path, end.String(), file.Size > streamTailSize})
	}
	page.Files = task.Files[:len(task.Files)-page.MoreFiles]
	return v.show("task", "applications", fmt.Sprint("Task ", task.Index, " of ", status.Name), page)
}

// download sends a file that no browser will show, or run.
func (v *pageRequest) download(name string, write func(io.Writer) error) error {
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	err := write(v.w)
	if results.IsLoss(err) {
		// The broker reports a lost file before the first byte, so an error page can still be sent.
		v.w.Header().Del("Content-Disposition")
		return err
	}
	if err != nil {
		panic(http.ErrAbortHandler) // Breaking the connection tells the browser that the file is incomplete.
	}
	return nil
}

func sendFile(v *pageRequest) error {
	task, _, err := v.task()
	at := slices.IndexFunc(task.Files, func(file api.File) bool { return file.Path == v.PathValue("path") && file.IsRegular() })
	if err != nil || at < 0 {
		return cmp.Or(err, notFound("file"))
	}
	file := task.Files[at]
	return v.download(path.Base(file.Path), func(w io.Writer) error { return results.Copy(v.Context(), w, v.broker, v.PathValue("id"), file) })
}

func sendResults(v *pageRequest) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	return v.download(path.Base(v.URL.Path), func(w io.Writer) error {
		if path.Ext(v.URL.Path) == ".csv" {
			return results.WriteTables(v.Context(), v.broker, status, w, io.Discard)
		}
		return results.WriteTables(v.Context(), v.broker, status, io.Discard, w)
	})
}
