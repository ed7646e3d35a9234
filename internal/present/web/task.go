package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/tail"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

const (
	// streamTailSize is how much of the end of a task's stdout or stderr a page shows.
	streamTailSize = 64 << 10
	maxFiles       = 200
)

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
