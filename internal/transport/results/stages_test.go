package results

import (
	"context"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// stagedBroker has one task in each stage, and so on each page.
type stagedBroker struct {
	fakeBroker
	columns [][]string
}

func (b *stagedBroker) Receipt(ctx context.Context, id string) (api.Receipt, error) {
	receipt, err := b.fakeBroker.Receipt(ctx, id)
	for i, task := range b.tasks {
		receipt.Stages = append(receipt.Stages, api.StageStatus{Name: task.Stage, Offset: i})
	}
	return receipt, err
}

func (b *stagedBroker) Tasks(ctx context.Context, id string, pick api.TaskQuery) (api.TaskPage, error) {
	pick.Limit = 1
	page, err := b.fakeBroker.Tasks(ctx, id, pick)
	page.Columns = b.columns[pick.After]
	return page, err
}

func TestStagesShareTheTablesAndHaveAFolderEach(t *testing.T) {
	folder := t.TempDir()
	b := &stagedBroker{columns: [][]string{{"x", "y"}, {"z", "X"}, nil}}
	b.tasks = []api.Task{
		{Stage: "a", Index: 1, Values: []string{"1", "2"}, State: api.TaskFailed, Files: []api.File{small("stderr", "a")}},
		{Stage: "b", Index: 1, Values: []string{"3", "4"}, State: api.TaskFailed, Files: []api.File{small("stderr", "b")}},
		{Stage: "c", Index: 1, State: api.TaskWaiting},
	}
	_, err := Fetch(t.Context(), b, "1", folder)
	must(t, err)
	const want = `stage,x,y,z,index,state,exit_code,site,cluster,runtime_s,cost,attempts,inputs_version,peak_memory_bytes,cpu_time_s
a,1,2,,1,failed,,,,0,0,0,,,
b,4,,3,1,failed,,,,0,0,0,,,
c,,,,1,waiting,,,,0,0,0,,,
`
	if got := read(t, folder, csvFile); got != want {
		t.Errorf("the table is\n%s", got)
	}
	if got := read(t, folder, jsonlFile); !strings.Contains(got, `{"stage":"b","x":"4","y":null,"z":"3","index":1,`) {
		t.Errorf("the lines are\n%s", got)
	}

	b.tasks[0].State, b.tasks[0].Files = api.TaskDone, []api.File{small("stdout", "again")}
	_, err = Fetch(t.Context(), b, "1", folder)
	must(t, err)
	wantTaskFiles(t, folder, map[string]string{"a/1/stdout": "again", "b/1/stderr": "b"})
}
