package engine

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
)

// identities gives a function that names a task of one stage by the inputs that it read, which a retry may have
// replaced since. The name is empty if the task has neither ended nor a checkpoint, or if those inputs are no longer known.
// A task of an open application has none, as it is never reused.
func (e *Engine) identities(app core.Application, stage int) func(api.Task) string {
	byVersion := map[int]*identity.Stage{}
	return func(task api.Task) string {
		if app.Open || task.State != api.TaskDone && task.State != api.TaskFailed && task.Checkpoint == nil {
			return ""
		}
		hashed, seen := byVersion[task.InputsVersion]
		if !seen {
			if definition, err := e.definition(app.DefinitionOf(task.InputsVersion)); err == nil {
				spec := definition.AllStages()[stage].Stage
				if spec.Outputs == nil && !app.AllOutputsByDefault {
					spec.Outputs = []string{}
				}
				hashed = identity.OfStage(spec)
				if app.EnvHashes != nil {
					hashed.SetEnv(app.EnvHashes[stage])
				}
			}
			byVersion[task.InputsVersion] = hashed
		}
		if hashed == nil {
			return ""
		}
		return hashed.Task(task.Index)
	}
}
