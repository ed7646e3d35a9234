package daemon

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestFilteredPagesAreFullAndMissNoTask(t *testing.T) {
	// The site ends no task. The named ones lie on both sides of the end of the broker's first search.
	const tasks = 45_000
	broker := start(t, "")
	user := broker.member("lab")
	broker.startAgent(&instantAgent{
		running: broker, token: broker.token(api.RoleSite, "idle").Secret, pace: func() int { return 0 },
		report: wire.Report{Stamp: wire.Stamp{Incarnation: "1"}, Catalogue: catalogue(coresEach)},
	}, 0)
	ask[api.Status](broker, user, "POST /v1/applications", tableOf(tasks))
	ask[api.Status](broker, user, "POST /v1/applications/1/cancel", nil)
	var found []int
	for after, more := 0, true; more; more = after != 0 {
		page := ask[api.TaskPage](broker, user, fmt.Sprint("GET /v1/applications/1/tasks?state=cancelled&tasks=19001-21100&where=alpha%3D3&limit=70&after=", after), nil)
		if after = page.Next; after != 0 && len(page.Tasks) != 70 {
			t.Errorf("a page before the last has %d tasks", len(page.Tasks))
		}
		for _, task := range page.Tasks {
			found = append(found, task.Index)
		}
	}
	if len(found) != 300 || len(slices.Compact(slices.Clone(found))) != 300 {
		t.Errorf("it found %d of 300 tasks: %v", len(found), found)
	}
}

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
