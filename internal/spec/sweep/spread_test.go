package sweep

import (
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestSpreadReachesEveryMethodAndBothEndsFirst(t *testing.T) {
	s := api.Sweep{Product: []api.Axis{
		{Name: "method", Values: []string{"lu", "qr", "svd"}},
		{Name: "size", Range: &api.Range{From: 1, Step: 1, Count: 50}},
	}}
	var seen []string
	for _, task := range DiverseTasks(s, 3) {
		seen = append(seen, strings.Join(Values(s, task), " "))
	}
	if !slices.Equal(seen, []string{"lu 1", "svd 50", "qr 26"}) {
		t.Error(seen)
	}
}

func TestSpreadTakesNoTaskTwice(t *testing.T) {
	for _, tasks := range []int{1, 2, 7, 599, 600, 601, MaxTasks} {
		s := api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{Step: 1, Count: tasks}}}}
		taken := DiverseTasks(s, 200)
		distinct := slices.Compact(slices.Sorted(slices.Values(taken)))
		if len(distinct) != min(tasks, 200) || taken[0] != 1 || distinct[len(distinct)-1] != tasks {
			t.Errorf("%d tasks: %v", tasks, taken)
		}
	}
	if taken := DiverseTasks(api.Sweep{}, 5); !slices.Equal(taken, []int{1}) {
		t.Error(taken)
	}
}
