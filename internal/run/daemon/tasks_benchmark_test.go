package daemon

import (
	"fmt"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// BenchmarkTaskFilters times filters that must search a million tasks to fill one page, beside a page of all.
// One task has failed. The last tenth never ran, and is found in the same way as tasks that wait.
func BenchmarkTaskFilters(b *testing.B) {
	const tasks = 1_000_000
	broker := start(b, "")
	user := broker.member("lab")
	broker.startAgents(agents)
	ask[api.Status](broker, user, "POST /v1/applications", tableOf(tasks))
	ask[api.TaskChange](broker, user, "POST /v1/applications/1/tasks/cancel", api.TaskList{Tasks: []string{fmt.Sprint(tasks - 1)}})
	await := func(holds func(api.Status) bool) {
		for !holds(ask[api.Status](broker, user, "GET /v1/applications/1", nil)) {
			time.Sleep(100 * time.Millisecond)
		}
	}
	await(func(status api.Status) bool { return status.Tasks.Done > tasks*9/10 })
	ask[api.Status](broker, user, "POST /v1/applications/1/cancel", nil)
	await(api.Status.AtRest)
	for _, filter := range []string{"", "state=failed", "state=running", "state=cancelled", "state=done", "where=seed%3D999990", "where=alpha%3D3"} {
		b.Run(filter, func(b *testing.B) {
			for b.Loop() {
				ask[api.TaskPage](broker, user, "GET /v1/applications/1/tasks?"+filter, nil)
			}
		})
	}
}
