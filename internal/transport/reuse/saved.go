package reuse

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// StartedAnew counts the identities that are also those of an application's tasks, but for the tasks that rerun picks.
// Given those of the tasks that have a checkpoint, it tells how many would lose their work for no reason.
func StartedAnew(app *api.Application, rerun Rerun, saved map[string]bool) (count int) {
	offset := 0
	for _, spec := range app.AllStages() {
		identities, asked := identity.OfStage(spec.Stage), rerun.in(&stage{NamedStage: spec, offset: offset})
		tasks := sweep.Len(spec.Sweep)
		for index := 1; index <= tasks && spec.Checkpoint != nil; index++ {
			if saved[identities.Task(index)] && !asked(index) {
				count++
			}
		}
		offset += tasks
	}
	return min(count, len(saved))
}
