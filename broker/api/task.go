package api

import (
	"encoding/json"

	"github.com/gridbroker/gridbroker/units"
)

// TaskState is where a task stands.
type TaskState string

const (
	TaskWaiting TaskState = "waiting"
	TaskRunning TaskState = "running"
	TaskDone    TaskState = "done"
	TaskFailed  TaskState = "failed"
	// TaskCancelled is a task that had no result when its whole application was cancelled.
	TaskCancelled TaskState = "cancelled"
)

// TaskStates lists all the states.
func TaskStates() []TaskState {
	return []TaskState{TaskWaiting, TaskRunning, TaskDone, TaskFailed, TaskCancelled}
}

// Task is one task with what its latest attempt left.
type Task struct {
	Stage string `json:"stage,omitempty"`
	// Index counts from 1 in each stage.
	Index int `json:"index"`
	// Values are its parameters, in the order of the page's Columns.
	Values []string  `json:"values"`
	State  TaskState `json:"state"`
	// ExitCode is nil until it is done or failed. A signal gives 128 + its number.
	ExitCode *int `json:"exit_code"`
	// Cancelled says that it was cancelled by name. Its State is then TaskFailed, or TaskRunning until its processes have ended.
	Cancelled bool   `json:"cancelled,omitempty"`
	Site      string `json:"site,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
	// Nodes and Job are the local manager's names for where it runs or ran, if they are known.
	Nodes []string `json:"nodes,omitempty"`
	Job   string   `json:"job,omitempty"`
	// Runtime is the time so far for a task that is running.
	Runtime units.Seconds `json:"runtime_s"`
	Usage
	// Cost is its share, by runtime, of the charges of the leases that ran it.
	Cost     units.Credits `json:"cost"`
	Attempts int           `json:"attempts"`
	// Checkpoint is set for a task that is not done, and would go on from saved work.
	Checkpoint *SavedWork `json:"checkpoint,omitempty"`
	// InputsVersion is the version of the application's inputs that the latest attempt read. It is zero if there is none, or it is not known.
	InputsVersion int `json:"inputs_version,omitempty"`
	// Reason says why the latest attempt did not succeed.
	Reason string `json:"reason,omitempty"`
	// Files holds "stdout" and "stderr", unless empty, and the outputs.
	Files []File `json:"files,omitempty"`
	// Outdated has the files of attempts that no longer count, as a task that they read was retried. Copies of them should go.
	Outdated []File `json:"outdated,omitempty"`
	// Result is the object that it wrote to $GRIDBROKER_RESULT.
	Result Result `json:"result,omitempty"`
	// Identity is the same for tasks that run the same program on the same parameters and inputs. It is set once the task has ended or has a checkpoint.
	Identity string `json:"identity,omitempty"`
	// ReusedFrom is set if the task did not run. Its Cost is then zero, and its other figures are those of the task that did.
	ReusedFrom *Maker `json:"reused_from,omitempty"`
}

// Usage is what the processes of an attempt used together, on its first node. It is zero if that was not measured.
type Usage struct {
	PeakMemory units.Bytes `json:"peak_memory_bytes,omitempty"`
	// PeakIsBound says that the task was too small to measure: it used at most PeakMemory.
	PeakIsBound bool `json:"peak_memory_is_bound,omitempty"`
	// CPUTime adds up user and system time, over all cores.
	CPUTime units.Seconds `json:"cpu_time_s,omitempty"`
}

// Result is a JSON object, with each value as it was written.
type Result map[string]json.RawMessage

// File is a file, an empty folder or a symbolic link that an attempt left. A small file comes with its Content;
// a large one is fetched by its Checksum.
type File struct {
	// Path is relative, with forward slashes.
	Path       string      `json:"path"`
	Size       units.Bytes `json:"size"`
	Executable bool        `json:"executable,omitempty"`
	Content    []byte      `json:"content,omitempty"`
	Checksum   string      `json:"checksum,omitempty"`
	// Folder marks an empty folder. Other folders are not listed.
	Folder bool `json:"folder,omitempty"`
	// Link is the target of a symbolic link. It is relative, and stays in the task's folder.
	Link string `json:"link,omitempty"`
}

// IsRegular reports whether it is neither a folder nor a link.
func (f File) IsRegular() bool { return !f.Folder && f.Link == "" }

// TaskPage is a page of an application's tasks, in order of index. Its tasks and Columns are those of one stage.
type TaskPage struct {
	Columns []string `json:"columns"`
	// ResultKeys has the keys of the stage's results so far, sorted.
	ResultKeys []string `json:"result_keys,omitempty"`
	Tasks      []Task   `json:"tasks"`
	// After and Each name the stages whose outputs these tasks read, as in a NamedStage.
	After []string `json:"after,omitempty"`
	Each  string   `json:"each,omitempty"`
	// Damage, if set, says why Columns and Values are empty: the stored definition cannot be read.
	Damage string `json:"damage,omitempty"`
	// Next is the "after" of the next page, and zero on the last.
	Next int `json:"next,omitempty"`
}

// TaskQuery picks a page of tasks. The zero value is the first page of all.
type TaskQuery struct {
	// After is the index that the page starts after: the Next of the page before.
	After int
	// Limit is the most tasks that the page may hold. Zero is the broker's default.
	Limit int
	// State keeps only the tasks in that state. Empty keeps all. TaskCancelled also keeps those that were cancelled by name.
	State TaskState
	// Where keeps only the tasks with these parameters, each written NAME=VALUE. Of several values for one name, any will do.
	Where []string
	// Names keeps only these tasks, written as in a TaskList. Empty keeps all.
	Names []string
	// Brief leaves out Files, Outdated and Result.
	Brief bool
}

// TaskList names tasks, as in "3", "3,7-9", "STAGE/3,7-9" or "STAGE".
type TaskList struct {
	Tasks []string `json:"tasks"`
}

// TaskRetry asks for some tasks to run again.
type TaskRetry struct {
	TaskList
	Resumption
}

// TaskChange says what became of the tasks that a cancellation or a retry named.
type TaskChange struct {
	// Changed has the tasks that were cancelled, or queued again.
	Changed TaskGroup `json:"changed"`
	// Stopping has the cancelled tasks that a worker has yet to give back. One that succeeds meanwhile stays done.
	Stopping TaskGroup `json:"stopping,omitzero"`
	// Unchanged has the others, by the state in which they stay.
	Unchanged map[TaskState]TaskGroup `json:"unchanged,omitempty"`
	// Resumed says that a retry has started an application that had failed or was cancelled.
	Resumed bool   `json:"resumed,omitempty"`
	Status  Status `json:"status"`
}

// TaskGroup is some tasks of an application.
type TaskGroup struct {
	Count int `json:"count"`
	// Names is written as in a TaskList.
	Names string `json:"names"`
}
