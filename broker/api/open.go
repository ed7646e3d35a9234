package api

import "github.com/gridbroker/gridbroker/units"

// These are the limits of an open application.
const (
	// MaxBatch is the most tasks that one TaskBatch adds, and that one EndedTasks gives.
	MaxBatch = 1000
	// MaxStdin bounds the Stdin of a task. More goes in its Inputs.
	MaxStdin = 64 * units.KiB
)

// NewTask is a task for an open application. It also gets the application's inputs, env, setup and container.
type NewTask struct {
	// Command is a program and its arguments, taken as they are: nothing is replaced in them, nor in Env.
	Command []string          `json:"command"`
	Env     map[string]string `json:"env,omitempty"`
	// Stdin is what the command reads from its standard input. It travels with the task, and needs no upload.
	Stdin []byte `json:"stdin,omitempty"`
	// Inputs have been uploaded.
	Inputs []Input `json:"inputs,omitempty"`
	// Cores, Memory, GPUs and Estimate are the application's if they are zero.
	Cores    int           `json:"cores,omitempty"`
	Memory   units.Bytes   `json:"memory,omitempty"`
	GPUs     int           `json:"gpus,omitempty"`
	Estimate units.Seconds `json:"estimate_s,omitempty"`
	// Workdir and Here, if set, replace the application's, at every site.
	Workdir string   `json:"workdir,omitempty"`
	Here    FolderID `json:"here,omitzero"`
}

// TaskBatch adds tasks to an open application: all of them, or none.
type TaskBatch struct {
	// Key makes it safe to repeat: the same key gives the same tasks.
	Key string `json:"key"`
	// Watcher is a name that the caller makes up for itself, and repeats in each TaskWatch. Its tasks are
	// cancelled when it has not asked for them for 30 s, or for 5 s after it has hung up on a TaskWatch.
	Watcher string    `json:"watcher"`
	Tasks   []NewTask `json:"tasks"`
}

// TaskRange is the tasks from First to Last, counted from 1.
type TaskRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// TaskWatch waits, for a few seconds at most, until one of some tasks has ended, or until the application has ended or is out of budget.
type TaskWatch struct {
	Watcher string `json:"watcher"`
	// Tasks are those whose end the caller has not seen. A range may reach beyond the tasks that have been added
	// so far, so that one request also covers those that are added while it waits.
	Tasks []TaskRange `json:"tasks"`
}

// EndedTasks answers a TaskWatch.
type EndedTasks struct {
	// Tasks are done, failed or cancelled, and have their files. It is empty if the wait was in vain.
	Tasks []Task `json:"tasks"`
	// Running counts the watched tasks that run now.
	Running int `json:"running,omitempty"`
	// Status is OutOfBudget if the money cannot pay for any task that waits. They then run after an
	// amendment, unless they are cancelled.
	Status Status `json:"status"`
}
