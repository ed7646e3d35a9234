package daemon

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
)

var openSubmission = api.Submission{Application: api.Application{Stage: api.Stage{Open: true}}}

func batchOf(key string, count int) api.TaskBatch {
	return api.TaskBatch{Key: key, Watcher: "w", Tasks: slices.Repeat([]api.NewTask{{Command: []string{"echo", "batch " + key}}}, count)}
}

// watchAll gives the tasks from first to last as they end.
func (b *running) watchAll(token string, first, last int) (ended []api.Task) {
	seen := map[int]bool{}
	for len(ended) <= last-first {
		watch := api.TaskWatch{Watcher: "w", Tasks: []api.TaskRange{{First: last + 1, Last: 1 << 40}}}
		for task := first; task <= last; task++ {
			if !seen[task] {
				watch.Tasks = append(watch.Tasks, api.TaskRange{First: task, Last: task})
			}
		}
		for _, task := range ask[api.EndedTasks](b, token, "POST /v1/applications/1/tasks/watch", watch).Tasks {
			seen[task.Index], ended = true, append(ended, task)
		}
	}
	return ended
}

func TestARepeatedBatchAddsNothingAndEachTaskEndsOnce(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "mysql": mysqltest.Database} {
		t.Run(name, func(t *testing.T) {
			broker := start(t, database(t))
			user := broker.member("lab")
			broker.startAgents(1)
			ask[api.Status](broker, user, "POST /v1/applications", openSubmission)
			const add = "POST /v1/applications/1/tasks"
			for range 2 {
				first, second := ask[api.TaskRange](broker, user, add, batchOf("a", 30)), ask[api.TaskRange](broker, broker.admin, add, batchOf("A", 20))
				if first != (api.TaskRange{First: 1, Last: 30}) || second != (api.TaskRange{First: 31, Last: 50}) {
					t.Fatalf("the batches are %+v and %+v", first, second)
				}
			}
			other, missing := batchOf("a", 30), batchOf("c", 1)
			other.Tasks[29].Cores = 2
			missing.Tasks[0].Inputs = []api.Input{{Path: "in", Mode: 0o644, Size: 1, Checksum: fmt.Sprintf("%064d", 0)}}
			for i, refused := range []struct {
				batch api.TaskBatch
				want  int
			}{{other, http.StatusConflict}, {batchOf("", 1), http.StatusBadRequest}, {batchOf("b", 0), http.StatusBadRequest}, {batchOf("b", api.MaxBatch+1), http.StatusBadRequest}, {missing, http.StatusBadRequest}} {
				if status, answer, err := broker.send(user, add, refused.batch); err != nil || status != refused.want {
					t.Errorf("batch %d: %d %s, %v", i, status, answer, err)
				}
			}
			ended := broker.watchAll(user, 1, 50)
			last := ended[slices.IndexFunc(ended, func(task api.Task) bool { return task.Index == 50 })]
			if len(ended) != 50 || last.State != api.TaskDone || last.Values[0] != "echo 'batch A'" {
				t.Errorf("%d tasks have ended, the last as %+v", len(ended), last)
			}
			if status := ask[api.Status](broker, user, "POST /v1/applications/1/close", nil); status.Open || status.Tasks.Total != 50 {
				t.Errorf("once closed: %+v", status)
			}
			// The answer to a batch may be lost, and its repeat come after the close.
			ask[api.TaskRange](broker, user, add, batchOf("a", 30))
		})
	}
}

// BenchmarkAddedTask times the broker's work to add one task, end it and report it, after few and after many others.
// The tasks are cancelled, so that the pace of no agent counts.
func BenchmarkAddedTask(b *testing.B) {
	for _, before := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint("after-", before), func(b *testing.B) {
			broker := start(b, "")
			ask[api.Status](broker, broker.admin, "POST /v1/applications", openSubmission)
			addAndEnd := func(key string, count int) int {
				added := ask[api.TaskRange](broker, broker.admin, "POST /v1/applications/1/tasks", batchOf(key, count))
				ask[api.TaskChange](broker, broker.admin, "POST /v1/applications/1/tasks/cancel", api.TaskList{Tasks: []string{fmt.Sprint(added.First, "-", added.Last)}})
				return added.Last
			}
			for batch := range before / api.MaxBatch {
				addAndEnd(fmt.Sprint("before-", batch), api.MaxBatch)
			}
			for i := 0; b.Loop(); i++ {
				task := addAndEnd(fmt.Sprint(i), 1)
				broker.watchAll(broker.admin, task, task)
			}
		})
	}
}
