package application

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// readStages reads all of the list of stages but their inputs.
func (f *file) readStages() error {
	items := f.list.Items()
	switch {
	case !f.list.IsList() || len(items) == 0:
		return f.list.Errorf(`expected a list of at least one; start each item with "- name:"`)
	case len(items) > maxStages:
		return f.list.Wrap(errTooManyStages)
	}
	for _, item := range items {
		if err := f.readStage(item); err != nil {
			return err
		}
	}
	for i := range items {
		if err := f.finishStage(i); err != nil {
			return err
		}
	}
	if fault := checkGraph(f.app.Stages); fault != nil {
		return f.stages[fault.stage].node.Find(fault.key).Wrap(fault.err)
	}
	f.moveAllowFailed()
	return nil
}

func (f *file) readStage(item *yamlfile.Node) error {
	node, err := withDefaults(item, f.top.node)
	if err != nil {
		return err
	}
	var named api.NamedStage
	kept := true
	stage := &stageFile{node: node, scope: f.top.scope, totals: f.top.totals}
	readers := map[string]yamlfile.Reader{
		"name":         yamlfile.Into(&named.Name, yamlfile.AsTyped),
		"after":        func(n *yamlfile.Node) (err error) { named.After, err = n.Texts(); return err },
		"each":         yamlfile.Into(&named.Each, yamlfile.AsTyped),
		"keep":         yamlfile.Into(&kept, yamlfile.TrueOrFalse),
		"allow_failed": yamlfile.Into(&named.AllowFailed, yamlfile.TrueOrFalse),
	}
	for _, key := range applicationKeys() {
		readers[key] = refuse("it is for the whole application; move it to the top level")
	}
	keys := stage.keys(readers)
	keys.Required = []string{"name"}
	if err := node.Decode(keys); err != nil {
		return err
	}
	if named.Each != "" && stage.sweep != nil {
		return stage.sweep.Errorf("with each, a stage has the tasks and the parameters of %.64s; remove it", named.Each)
	}
	named.Discard, named.After = !kept, slices.DeleteFunc(named.After, func(name string) bool { return name == named.Each && name != "" })
	f.stages, f.app.Stages = append(f.stages, stage), append(f.app.Stages, named)
	return nil
}

// finishStage gives a stage its sweep, which with each is that of another, and checks it.
func (f *file) finishStage(i int) error {
	stage, named := f.stages[i], &f.app.Stages[i]
	if stage.finished {
		return nil
	}
	stage.finished = true
	if named.Each != "" {
		var names []string
		for _, other := range f.app.Stages {
			names = append(names, other.Name)
		}
		if err := checkAfter([]string{named.Each}, names); err != nil {
			return stage.node.Find("each").Wrap(err)
		}
		source := slices.Index(names, named.Each)
		if err := f.finishStage(source); err != nil {
			return err
		}
		stage.Sweep = f.stages[source].Sweep
		stage.Sweep.Columns = command.Respell(stage.Sweep.Columns, stage.Script)
	}
	if err := stage.finish(); err != nil {
		return inStage(named.Name, err)
	}
	if err := stage.totals.addTasks(stage.Sweep); err != nil {
		return stage.node.Find("sweep").Wrap(err)
	}
	named.Stage = stage.Stage
	f.note(stage.notes...)
	return nil
}

func (f *file) loadInputsOfStages(contents *checksumCache) error {
	for i, stage := range f.stages {
		if err := stage.listInputs(); err != nil {
			return inStage(f.app.Stages[i].Name, err)
		}
	}
	for i, stage := range f.stages {
		named := &f.app.Stages[i]
		err := stage.loadInputs(contents)
		if err == nil {
			err = stage.node.Find("inputs").Wrap(checkRoomForOutputs(stage.Stage, named.Sources()))
		}
		if err != nil {
			return inStage(named.Name, err)
		}
		named.Stage = stage.Stage
	}
	return nil
}

// inStage names the stage of an error, whose line may be that of a default.
func inStage(name string, err error) error { return fmt.Errorf("%w (in the stage %.64q)", err, name) }

// moveAllowFailed handles allow_failed on a stage that waits for no other. There it means that the stage's own
// failures block nothing. The API has the flag only on the waiting stage, so it is moved to the stages that wait
// for this one.
func (f *file) moveAllowFailed() {
	stages := f.app.Stages
	forgiven := map[string]bool{}
	for i, stage := range stages {
		if stage.AllowFailed && len(stage.Sources()) == 0 {
			forgiven[stage.Name], stages[i].AllowFailed = true, false
		}
	}
	isForgiven := func(name string) bool { return forgiven[name] }
	for i, stage := range stages {
		sources := stage.Sources()
		first := slices.IndexFunc(sources, isForgiven)
		if first < 0 || stage.AllowFailed {
			continue
		}
		stages[i].AllowFailed = true
		if others := slices.DeleteFunc(slices.Clone(sources), isForgiven); len(others) > 0 {
			f.note(fmt.Sprintf("%s has allow_failed, so %s will start even if tasks of %s fail too; a stage allows failures of all that it waits for, or of none",
				sources[first], stage.Name, strings.Join(others, ", ")))
		}
	}
}
