package api

import (
	"io/fs"
	"slices"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Application is what a user submits: the work, a budget and a deadline.
type Application struct {
	Name string `json:"name"`
	// Budget caps what is spent and held. Nil is no cap or, with SiteBudgets, their sum, which it cannot pass.
	Budget      *units.Credits `json:"budget,omitempty"`
	SiteBudgets SiteBudgets    `json:"site_budgets,omitempty"`
	Deadline    units.Deadline `json:"deadline,omitzero"`
	// Optimize defaults to cost with a deadline, and to time without.
	Optimize Objective `json:"optimize,omitempty"`
	// Class defaults to market.Deadline with a deadline, and to ordinary queueing without.
	Class market.Class `json:"class,omitempty"`
	// NotBefore is the earliest start.
	NotBefore units.Deadline `json:"not_before,omitzero"`
	// SampleBudget is the most that a sample of the tasks may spend. Nil is a tenth of the Budget.
	SampleBudget *SampleBudget `json:"sample_budget,omitempty"`
	// Stage is the work of an application that has no Stages, and is otherwise empty.
	Stage
	Stages []NamedStage `json:"stages,omitempty"`
	// Reused lists the tasks that are done from the start. All the tasks whose outputs they read must be among them.
	Reused []ReusedBatch `json:"reused,omitempty"`
}

// SampleBudget is an amount of credits, or else a share of the budget, from 0 to 1.
type SampleBudget struct {
	Credits units.Credits `json:"credits,omitempty"`
	Share   float64       `json:"share,omitempty"`
}

// NamedStage is a stage among others.
type NamedStage struct {
	Name string `json:"name"`
	// After names the stages whose tasks must all succeed first. It finds what they left under inputs/STAGE/INDEX/.
	After []string `json:"after,omitempty"`
	// Each names a stage with as many tasks. A task waits only for the task with the same index there, and finds only that task's files.
	Each string `json:"each,omitempty"`
	// AllowFailed lets it start once those tasks have ended, however they did.
	AllowFailed bool `json:"allow_failed,omitempty"`
	// Discard leaves its outputs out of what is fetched. Later stages still get them.
	Discard bool `json:"discard,omitempty"`
	Stage
}

// Sources names the stages whose outputs it reads.
func (s NamedStage) Sources() []string {
	if s.Each == "" {
		return s.After
	}
	return append(slices.Clip(s.After), s.Each)
}

// AllStages gives the stages in order. An application with no Stages has one, with no name.
func (a Application) AllStages() []NamedStage {
	if len(a.Stages) == 0 {
		return []NamedStage{{Stage: a.Stage}}
	}
	return a.Stages
}

// Objective says what a plan should minimize.
type Objective string

const (
	OptimizeCost     Objective = "cost"
	OptimizeTime     Objective = "time"
	OptimizeBalanced Objective = "balanced"
)

// Stage is a set of tasks with one command.
type Stage struct {
	// Command is a program and its arguments. {{name}} is replaced inside each word.
	Command []string `json:"command,omitempty"`
	// Script is text for sh, instead of Command. It reads $PARAM_name.
	Script string  `json:"script,omitempty"`
	Sweep  Sweep   `json:"sweep,omitzero"`
	Inputs []Input `json:"inputs,omitempty"`
	// TaskInputs is empty, or has for each task the inputs that only it gets.
	TaskInputs [][]Input `json:"task_inputs,omitempty"`
	// Outputs are patterns. {{name}} is replaced in them, and in the values of Env.
	// Nil brings back all that a task made or changed, and an empty list nothing.
	Outputs []string          `json:"outputs,omitzero"`
	Env     map[string]string `json:"env,omitempty"`
	// Setup is text for bash -l, by site or for AnySite. It runs once in each lease, and tasks get the environment that it leaves.
	Setup map[string]string `json:"setup,omitempty"`
	// Workdir, by site or for AnySite, is the folder of the site in which tasks run. They then have no inputs,
	// and nil Outputs brings back no file. A path is absolute, or starts with ~/.
	Workdir map[string]string `json:"workdir,omitempty"`
	// Here, unless zero, keeps the stage to the sites at which its Workdir is this very folder.
	Here FolderID `json:"here,omitzero"`
	// Container, unless zero, is the image in which each task runs.
	Container Container `json:"container,omitzero"`
	// Sites, if set, names the only sites to use. A cluster must have all the Labels.
	Sites  []string `json:"sites,omitempty"`
	Labels []string `json:"labels,omitempty"`
	// GPUType, if set, is the only type of GPU to use.
	GPUType market.GPUType `json:"gpu_type,omitempty"`
	// Estimate is the time of one task at speed 1. Zero is unknown.
	Estimate units.Seconds `json:"estimate_s,omitempty"`
	// Walltime is the longest that one attempt may run. Zero is no limit.
	Walltime units.Seconds `json:"walltime_s,omitempty"`
	Retries  int           `json:"retries,omitempty"`
	// Checkpoint, if set, lets a task go on from its saved work in a later attempt.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
	// MaxRunning is the most tasks that run at once, on all sites together. Zero is no limit.
	MaxRunning int `json:"max_running,omitempty"`
	// Batch, if set, says that Script is a batch script.
	Batch *BatchScript `json:"batch,omitempty"`
	// Speculate lets a task that runs far past its time be run twice at once.
	Speculate bool `json:"speculate,omitempty"`
	// CoAllocate lets a parallel task that no cluster can hold span several.
	CoAllocate bool `json:"co_allocate,omitempty"`
	// MaxFailures is how many tasks may fail; one more stops the application.
	// Nil stops it only when its first few tasks all fail.
	MaxFailures *int `json:"max_failures,omitempty"`
	// Resources is what one task needs of each of its nodes. No cores means one,
	// or as many as Spread makes of it. Its Bandwidth is per process.
	Resources units.Resources `json:"resources,omitzero"`
	// Threshold is the most that a shortage of memory bandwidth may slow a task. Zero is no limit.
	Threshold units.Slowdown `json:"lc_threshold,omitempty"`
	Spread    Spread         `json:"spread,omitzero"`
	// PerTask gives each task its own request. Its keys are estimate, walltime and those under resources in an application
	// file. Its values are written as there, with {{names}}, as in "memory": "{{gb}}G". Labels are joined by commas.
	// Resources.Memory and Walltime are then the least that a task gets.
	PerTask map[string]string `json:"per_task,omitempty"`
	// Interactive makes it one task with no command, which lasts as long as the first shell that is opened in it.
	// Walltime is then the length of its lease. Zero is as long as the money lasts, up to 8 hours.
	Interactive bool `json:"interactive,omitempty"`
	// Open makes it start with no task and no command. Tasks are added, each with its own command, until it is closed.
	Open bool `json:"open,omitempty"`
}

// AnySite is the key, in a Setup or a Workdir, for the sites that have none of their own.
const AnySite = "*"

// Spread says how a task is divided among nodes. The zero value is a part of one node.
type Spread struct {
	// Nodes is how many nodes it takes. Zero is one, or as few as Ranks needs.
	Nodes int `json:"nodes,omitempty"`
	// Ranks is how many cores it takes in all, in even shares.
	Ranks int `json:"ranks,omitempty"`
	// MaxRanks makes it moldable: the planner picks from Ranks up to this. An estimate is for Ranks.
	MaxRanks int     `json:"max_ranks,omitempty"`
	Speedup  Speedup `json:"speedup,omitzero"`
	// Each goes with Ranks.
	Each RankSize `json:"each,omitzero"`
	// Exclusive takes whole nodes. With no cores and no ranks, the task gets all their cores.
	Exclusive bool `json:"exclusive,omitempty"`
}

// Speedup says how a moldable task gains from more ranks: by Downey's model if
// Parallelism is set, and otherwise by Amdahl's law.
type Speedup struct {
	// Serial is the part of the work, from 0 to 1, that one rank does alone.
	Serial float64 `json:"serial,omitempty"`
	// Parallelism is the task's average, from 1 up, and Variance Downey's sigma.
	Parallelism float64 `json:"parallelism,omitempty"`
	Variance    float64 `json:"variance,omitempty"`
}

// Input is a file or an empty folder that each task finds in its working folder.
type Input struct {
	// Path is relative to the working folder, with forward slashes.
	Path string `json:"path"`
	// Mode holds the permission bits, and fs.ModeDir for a folder.
	Mode fs.FileMode `json:"mode"`
	Size units.Bytes `json:"size,omitempty"`
	// Checksum is the SHA-256 of a file's content, in lower-case hex.
	Checksum string `json:"checksum,omitempty"`
}

// Sweep gives each task its parameters: a table with a task per row, or a
// product with a task per combination. The zero value is a single task.
type Sweep struct {
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	// Table takes the place of Rows, in a fraction of the memory. In JSON it is "rows" too.
	Table *Table `json:"-"`
	// Product lists its slowest-changing parameter first.
	Product []Axis `json:"product,omitempty"`
}

// Axis is one parameter of a product: a list of values, or a range.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values,omitempty"`
	Range  *Range   `json:"range,omitempty"`
}

// Range is Count numbers that start at From and differ by Step.
type Range struct {
	From  int64 `json:"from"`
	Step  int64 `json:"step"`
	Count int   `json:"count"`
	// Width pads the numbers with leading zeros, as in 001..100.
	Width int `json:"width,omitempty"`
	// Decimals is how many of the last digits of From and Step stand after the point: with 2, 25 is 0.25.
	Decimals int `json:"decimals,omitempty"`
}

// Submission asks for a quote on an application, or for it to be run.
type Submission struct {
	Application Application `json:"application"`
	// Grid is the id of the grid to run on. Empty is the broker's own sites.
	Grid string `json:"grid,omitempty"`
	// Algorithm names the planner. Empty is "ga".
	Algorithm string `json:"algorithm,omitempty"`
	// Out is where the submitter keeps the results. The broker only remembers it.
	Out string `json:"out,omitempty"`
	// Source is where the submitter read the application from. The broker only remembers it.
	Source Source `json:"source,omitzero"`
	// Key makes a submission safe to repeat: the same key gives the same application.
	Key string `json:"key,omitempty"`
	// Measure runs only a sample of the tasks, and then pauses the application.
	Measure bool `json:"measure,omitempty"`
}

// Source is an application file, or a command line that was typed in a folder. Its paths are absolute.
type Source struct {
	File    string   `json:"file,omitempty"`
	Folder  string   `json:"folder,omitempty"`
	Command []string `json:"command,omitempty"`
	Sweep   string   `json:"sweep,omitempty"`
	// Batch is a batch script and its arguments, in place of Command and Sweep.
	Batch []string `json:"batch,omitempty"`
	// Commands is a file with a task on each line, in place of Command and Sweep.
	Commands string `json:"commands,omitempty"`
	// Inputs and Outputs are the patterns that came with the Command.
	Inputs  []string `json:"inputs,omitempty"`
	Outputs []string `json:"outputs,omitzero"`
}

// Amendment changes the limits of an application. What is left out stays.
type Amendment struct {
	Budget *units.Credits `json:"budget,omitempty"`
	// SiteBudgets sets the caps of the sites that it names. Without a Budget, the total becomes the sum of all the caps.
	SiteBudgets SiteBudgets    `json:"site_budgets,omitempty"`
	Deadline    units.Deadline `json:"deadline,omitzero"`
}

// Resumption continues an application. What is left out stays.
type Resumption struct {
	Grid string `json:"grid,omitempty"`
	Out  string `json:"out,omitempty"`
	// Amendment takes effect before anything is bought. If it is refused, the application does not go on.
	Amendment
	Revision
}

// Revision changes what a retry runs. The application's Status must be AtRest.
type Revision struct {
	// Memory and Walltime are for the stages that have failed tasks or, if none has, for all that are left.
	Memory   units.Bytes   `json:"memory,omitempty"`
	Walltime units.Seconds `json:"walltime_s,omitempty"`
	// Refreshed is the application with new inputs, uploaded already. What its tasks run must be as before.
	Refreshed *Application `json:"refreshed,omitempty"`
}
