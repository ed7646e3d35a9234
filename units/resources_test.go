package units

import (
	"math"
	"testing"
)

func TestResourcesAddAndSubtract(t *testing.T) {
	node, task := Resources{Cores: 8, Memory: 16 * GiB}, Resources{Cores: 2, Memory: GiB}
	left := node.Minus(task.Times(3))
	if want := (Resources{Cores: 2, Memory: 13 * GiB}); left != want || left.Plus(task.Times(3)) != node {
		t.Errorf("three tasks leave %+v, want %+v", left, want)
	}
}

func TestTheScarcestResourceLimitsTheCount(t *testing.T) {
	node := Resources{Cores: 8, Memory: 16 * GiB}
	for request, want := range map[Resources]int{
		{Cores: 3}:                   2,
		{Cores: 1, Memory: 5 * GiB}:  3,
		{Cores: 8, Memory: 16 * GiB}: 1,
		{Cores: 9}:                   0,
		{Cores: 1, Memory: 17 * GiB}: 0,
		{}:                           math.MaxInt,
	} {
		if got := node.Count(request); got != want || node.Holds(request) != (want > 0) {
			t.Errorf("%+v: fits %d times, and Holds is %t; want %d", request, got, node.Holds(request), want)
		}
	}
}
