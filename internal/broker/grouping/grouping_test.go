package grouping

import (
	"fmt"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

func table(tasks int, row func(task int) (cores, megabytes, minutes int)) *api.Stage {
	stage := &api.Stage{Sweep: api.Sweep{Columns: []string{"c", "m", "w"}}, PerTask: map[string]string{"cores": "{{c}}", "memory": "{{m}}M", "walltime": "{{w}}m"}}
	for task := range tasks {
		cores, megabytes, minutes := row(task)
		stage.Sweep.Rows = append(stage.Sweep.Rows, []string{fmt.Sprint(cores), fmt.Sprint(megabytes), fmt.Sprint(minutes)})
	}
	return stage
}

func TestTasksGetTheirOwnCoresAndLittleMoreOfTheRest(t *testing.T) {
	for name, test := range map[string]struct {
		row        func(task int) (cores, megabytes, minutes int)
		mostGroups int
		// excess is the most memory that a task may get, over what it asks for.
		excess float64
	}{
		"a few amounts stay apart":    {func(i int) (int, int, int) { return 1 + i%2, 4000 + 100*(i%3), 5 }, 6, 1},
		"short walltimes share":       {func(i int) (int, int, int) { return 1, 100, 1 + i%29 }, 1, 1},
		"close amounts share":         {func(i int) (int, int, int) { return 1, 1000 + i, 5 }, 8, 1.25},
		"a wide range has few groups": {func(i int) (int, int, int) { return 1 + i%3, 500 + 30*i, 5 }, 24, 2},
		"cores are never rounded":     {func(i int) (int, int, int) { return 1 + i%40, 100, 5 }, 40, 1},
	} {
		stage := table(2000, test.row)
		groups, requests, tasks := Of(stage), application.RequestsOf(stage), 0
		for _, g := range groups {
			for task := range g.Tasks.All() {
				own, given := requests.Of(stage.Sweep.Rows[task-1]), g.Request
				tasks++
				if excess := float64(given.Resources.Memory) / float64(own.Resources.Memory); own.Resources.Cores != given.Resources.Cores || own.Walltime > given.Walltime || excess < 1 || excess > test.excess {
					t.Fatalf("%s: task %d asks for %+v, and gets %+v", name, task, own, given)
				}
			}
		}
		if tasks != 2000 || len(groups) > test.mostGroups {
			t.Errorf("%s: %d tasks are in %d groups", name, tasks, len(groups))
		}
	}
}

func TestALongWalltimeKeepsNoOtherTaskOutOfAShortQueue(t *testing.T) {
	if groups := Of(table(10, func(i int) (int, int, int) { return 1, 100, 10 + 3000*(i/9) })); len(groups) != 2 || groups[1].Tasks.Len() != 1 {
		t.Errorf("the groups are %+v", groups)
	}
}
