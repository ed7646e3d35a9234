package api

import "github.com/gridbroker/gridbroker/units"

// BatchManager is the manager that a batch script was written for.
type BatchManager string

const (
	BatchSlurm BatchManager = "slurm"
	BatchOAR   BatchManager = "oar"
)

// These parameters of a sweep make a batch script an array.
const (
	// ArrayIndex is the task's index in the array, as the script sees it.
	ArrayIndex = "array_index"
	// ArrayArguments is a line of OAR's parameter file. A shell makes more arguments of it.
	ArrayArguments = "arguments"
)

// BatchScript has each task see what a job of its Manager would, on any kind of site.
type BatchScript struct {
	Manager BatchManager `json:"manager"`
	// JobID is that of the first task and of the array. The other tasks have the numbers after it.
	JobID   int64  `json:"job_id"`
	JobName string `json:"job_name,omitempty"`
	// Path is where the submitter has the script, and SubmitFolder where it was submitted from. Both count only in a Workdir.
	Path         string   `json:"path,omitempty"`
	SubmitFolder string   `json:"submit_folder,omitempty"`
	Arguments    []string `json:"arguments,omitempty"`
	// Stdin, Stdout and Stderr name files, with the Manager's patterns, such as %j or %jobid%.
	// With no Stderr, it goes where Stdout does. Append keeps what the files hold.
	Stdin  string `json:"stdin,omitempty"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr,omitempty"`
	Append bool   `json:"append,omitempty"`
	// Processes is how many copies a bare srun starts. Zero is one on each node.
	Processes int `json:"processes,omitempty"`
	// Variables are those that follow from the directives, such as SLURM_CPUS_PER_TASK. Nothing is replaced in them.
	Variables map[string]string `json:"variables,omitempty"`
	// Environment is the submitter's. In a Workdir it replaces the site's variables, and elsewhere it only adds to them.
	Environment map[string]string `json:"environment,omitempty"`
}

// RankSize sizes a task whose number of nodes depends on the cluster.
type RankSize struct {
	// Group is how many of the Ranks must share a node, as the cores of one process do.
	Group int `json:"group,omitempty"`
	// Memory is what each rank needs. A node gets the sum for its ranks, if that is more than the Resources have.
	Memory units.Bytes `json:"memory,omitempty"`
}
