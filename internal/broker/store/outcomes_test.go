package store

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

func TestTasksAreFoundByTheOutcomesOfTheirAttempts(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s := open.leading(t)
		attempts := []core.Attempt{
			{Application: 1, Task: 1, Number: 1, Outcome: core.Failed}, {Application: 1, Task: 2, Number: 1, Outcome: core.Lost},
			{Application: 1, Task: 2, Number: 2, Outcome: core.Succeeded}, {Application: 1, Task: 3, Number: 1, Outcome: core.Succeeded},
			{Application: 1, Task: 5, Number: 1, Outcome: core.Failed}, {Application: 2, Task: 4, Number: 1, Outcome: core.Failed},
		}
		check(t, s.Commit(t.Context(), time.Now(), core.Changes{Attempts: slices.Clone(attempts)}))
		failures, err := s.TasksWithFailure(t.Context(), 1, 1, 5)
		check(t, err)
		same(t, "failures", slices.Collect(failures.All()), []int{2, 5})
		successes, err := s.TasksWithSuccess(t.Context(), 1, 0, 2)
		check(t, err)
		same(t, "successes", slices.Collect(successes.All()), []int{2})
		same(t, "among", attemptsOf(t, s, AttemptQuery{Application: 1, Among: []int{1, 4, 5}}), []core.Attempt{attempts[0], attempts[4]})
	})
}
