package application

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// maxOwnRequests bounds the tasks of a stage with PerTask, as the broker reads each one's request.
	maxOwnRequests = 100_000
	// maxShapes bounds the work of a plan: tasks of two shapes cannot share a lease.
	maxShapes = 128
)

// Requests gives each task of a stage what it asks for. It is safe for concurrent use.
type Requests struct {
	stage    api.Stage
	keys     []string
	template command.Template
}

// RequestsOf binds the {{names}} of a stage that passes Check.
func RequestsOf(stage *api.Stage) *Requests {
	r, _, _ := bindRequests(*stage)
	return r
}

func bindRequests(stage api.Stage) (r *Requests, key string, err error) {
	r = &Requests{stage: stage, keys: slices.Sorted(maps.Keys(stage.PerTask))}
	var texts []string
	parameters := sweep.Columns(stage.Sweep)
	for _, key := range r.keys {
		if requestKeys[key] == nil {
			return nil, "per_task", fmt.Errorf("%.40q cannot differ from task to task; %s", key, spelling.Suggest(key, slices.Sorted(maps.Keys(requestKeys)), "%q"))
		}
		texts = append(texts, stage.PerTask[key])
		if r.template, err = command.Compile(texts, parameters); err != nil {
			return nil, key, err
		}
		if command.UsesIndex(texts) {
			return nil, key, errors.New("{{index}} is only the task's number; give the sweep a parameter for this")
		}
	}
	return r, "", nil
}

// Of gives the request of the task that has these values.
func (r *Requests) Of(values []string) Request {
	stage, _, _ := r.resolve(values)
	return requestOf(&stage)
}

// resolve gives the stage as one task has it, or the key whose value is wrong.
func (r *Requests) resolve(values []string) (stage api.Stage, key string, err error) {
	stage = r.stage
	for i, text := range r.template.Expand(0, values) {
		key, text := r.keys[i], strings.TrimSpace(text)
		switch {
		case text == "" && (key == "gpu_type" || key == "labels"):
		case text == "":
			return stage, key, errors.New("the value is empty; fill it in")
		default:
			if err := requestKeys[key](&stage, text); err != nil {
				return stage, key, err
			}
		}
	}
	if stage.Resources.GPUs == 0 && stage.PerTask["gpus"] != "" {
		stage.GPUType = ""
	}
	stage.Resources.Memory, stage.Walltime = max(stage.Resources.Memory, r.stage.Resources.Memory), max(stage.Walltime, r.stage.Walltime)
	return stage, "", nil
}

// Shape leaves out of a request its times, and the amounts that a task may be given more of.
func (r Request) Shape() Request {
	r.Resources = units.Resources{Cores: r.Resources.Cores, GPUs: r.Resources.GPUs}
	r.Estimate, r.Walltime = 0, 0
	return r
}

// checkRequests checks what each task asks for, and names the key at fault.
func checkRequests(stage api.Stage) (key string, err error) {
	if len(stage.PerTask) == 0 {
		return checkResources(stage)
	}
	r, key, err := bindRequests(stage)
	if err != nil {
		return key, err
	}
	if stage.MaxRunning > 0 {
		return "per_task", errors.New("max_running needs tasks that all ask for the same; keep one of the two")
	}
	tasks, shapes := sweep.Len(stage.Sweep), map[Request]bool{}
	if tasks > maxOwnRequests {
		return r.keys[0], errors.New("with a {{name}} here, a stage has at most 100,000 tasks; split the sweep into stages, each with its own request")
	}
	for index := 1; index <= tasks; index++ {
		values := sweep.Values(stage.Sweep, index)
		own, key, err := r.resolve(values)
		if err == nil {
			key, err = checkResources(own)
		}
		if err != nil {
			return key, fmt.Errorf("%s, %w", r.describe(index, key), err)
		}
		shapes[requestOf(&own).Shape()] = true
		if len(shapes) > maxShapes {
			return r.keys[0], fmt.Errorf("the tasks ask for more than the limit of %d combinations of cores, nodes, GPUs and labels; round some of them up", maxShapes)
		}
	}
	return "", nil
}

// describe names a task as the user would find it in the sweep, with the values that a key takes from it.
func (r *Requests) describe(index int, key string) string {
	place := fmt.Sprintf("for task %d", index)
	if len(r.stage.Sweep.Columns) > 0 {
		place = fmt.Sprintf("in row %d of the sweep", index)
	}
	var cells []string
	for _, name := range command.Names([]string{r.stage.PerTask[key]}) {
		cell, _ := command.Compile([]string{"{{" + name + "}}"}, sweep.Columns(r.stage.Sweep)) // It is bound already.
		cells = append(cells, fmt.Sprintf("%s is %.40q", spelling.Tidy(name), cell.Expand(index, sweep.Values(r.stage.Sweep, index))[0]))
	}
	if len(cells) == 0 {
		return place
	}
	return place + ", where " + strings.Join(cells, " and ")
}

// SetEstimate gives all the tasks of a stage one estimate.
func SetEstimate(stage *api.Stage, estimate units.Seconds) {
	stage.Estimate, stage.PerTask = estimate, maps.Clone(stage.PerTask)
	delete(stage.PerTask, "estimate")
}

// SetEstimates is SetEstimate for all stages.
func SetEstimates(app *api.Application, estimate units.Seconds) {
	if len(app.Stages) == 0 {
		SetEstimate(&app.Stage, estimate)
	}
	for i := range app.Stages {
		SetEstimate(&app.Stages[i].Stage, estimate)
	}
}
