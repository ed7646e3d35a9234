package attempt

import (
	"cmp"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/worker/batchjob"
	"github.com/gridbroker/gridbroker/internal/spec/batch"
)

// prepareBatch does nothing unless the tasks are those of a batch script.
func (r *Runner) prepareBatch() error {
	if r.program.Batch == nil {
		return nil
	}
	bash, _ := findBash()
	r.batch = batchjob.Lease{
		Program: r.program, Hosts: r.Hosts, Environment: r.environment, Scratch: r.claim.Scratch(), Bash: cmp.Or(bash, "/bin/bash"),
		InPlace: r.inPlace(), HasSetup: r.claim.Contract().Setup+r.program.Setup != "",
	}
	return r.batch.WriteTools()
}

func (a *Attempt) batchTask() batch.Task {
	r := a.runner
	user, _ := process.Lookup(r.environment, "USER")
	task := batch.Task{
		BatchScript: r.program.Batch, Number: a.task.Index, ArrayIndex: a.parameter(api.ArrayIndex), User: user, Host: r.Hosts[0].Name,
		Folder: a.workingFolder(), Origin: a.workingFolder(), Walltime: r.program.Walltime,
	}
	if r.inPlace() {
		task.Origin = cmp.Or(task.SubmitFolder, task.Origin)
	}
	return task
}

// parameter gives nothing for one that the sweep lacks.
func (a *Attempt) parameter(name string) string {
	if at := slices.Index(a.runner.program.Parameters, name); at >= 0 {
		return a.task.Values[at]
	}
	return ""
}

// asBatchJob gives the command of a script the arguments and the variables of a batch job.
func (a *Attempt) asBatchJob(command process.Command) process.Command {
	r, task := a.runner, a.batchTask()
	command.Environment = r.batch.TaskEnvironment(task, command.Environment)
	// OAR runs the user's own file, so scripts look for others beside $0. One that was edited since is not what was submitted.
	if task.Manager == api.BatchOAR && r.inPlace() && holdsText(task.Path, r.program.Script) {
		command.Args[len(command.Args)-1] = task.Path
	}
	command.Args = append(command.Args, task.Arguments...)
	if line := a.parameter(api.ArrayArguments); line != "" {
		shell := shellCommand(`exec "$0" "$@" `+line, append([]string{command.Path}, command.Args[1:]...)...)
		command.Path, command.Args = shell.Path, shell.Args
	}
	return command
}

func holdsText(path, text string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && string(content) == text
}
