package api

import (
	"encoding/json"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Profile gives the broker a model of the program that a stage runs. It holds for
// the caller's account, for as long as the stage's command and inputs stay the same.
type Profile struct {
	Application Application `json:"application"`
	// Stage names the stage. It may be empty if there is only one.
	Stage string `json:"stage,omitempty"`
	// Model is the JSON of a model of package predict/hybrid. Its inputs must be parameters of the sweep.
	Model json.RawMessage `json:"model"`
}

// ProfileUse says what a profile that was stored predicts.
type ProfileUse struct {
	Stage string `json:"stage,omitempty"`
	// Parameters names the parameters that the model reads.
	Parameters []string `json:"parameters"`
}

// PastJobs seeds the history with jobs that a site ran.
type PastJobs struct {
	// Site names where they ran. It need not be one of the broker's sites.
	Site string `json:"site"`
	// Jobs has at most MaxPastJobs.
	Jobs []PastJob `json:"jobs"`
}

const (
	// MaxPastJobs is the most jobs that one request imports.
	MaxPastJobs = 2000
	// MaxJobName is the most bytes in the name of a past job's program or queue.
	MaxJobName = 255
)

// PastJob is a job that has ended. What is zero is unknown.
type PastJob struct {
	// Account is the account whose history gets the job. Empty is the caller's, and only an admin may name another.
	Account string        `json:"account,omitempty"`
	Program string        `json:"program,omitempty"`
	Queue   string        `json:"queue,omitempty"`
	Cores   int           `json:"cores"`
	Request units.Seconds `json:"request_s,omitempty"`
	Submit  time.Time     `json:"submit"`
	Runtime units.Seconds `json:"runtime_s"`
	// Killed says that it did not run to its end, so that Runtime is only a lower bound.
	Killed bool `json:"killed,omitempty"`
	// Twin tells apart jobs of one import whose other fields are all equal, as in a job array. It counts from 0.
	Twin int `json:"twin,omitempty"`
}

// Imported counts the jobs of an import.
type Imported struct {
	Added int `json:"added"`
	// Known counts the jobs that the history had already.
	Known int `json:"known"`
}

// PredictionRequest asks how long a task of each stage of an application would take.
type PredictionRequest struct {
	Application Application `json:"application"`
	// Task is the index, within each stage that has so many, of the task to predict. Zero is the first.
	Task int `json:"task,omitempty"`
}

// Predictions has a Prediction for each stage.
type Predictions struct {
	Stages []Prediction `json:"stages"`
}

// Prediction is what one task is expected to need, and why. What is unknown is nil.
type Prediction struct {
	Stage string `json:"stage,omitempty"`
	Task  int    `json:"task"`
	Tasks int    `json:"tasks"`
	// Columns names the parameters, and Values are the task's.
	Columns []string `json:"columns"`
	Values  []string `json:"values"`

	Basis Basis `json:"basis"`
	// Changed says that the program or its inputs have changed since Runs.
	Changed bool `json:"changed"`
	// Expected is the time at speed 1, and nine tasks in ten take no more than Upper.
	Expected *units.Seconds `json:"expected_s"`
	Upper    *units.Seconds `json:"upper_s"`
	// Memory is the task's peak.
	Memory *units.Bytes `json:"memory"`

	Speeds []ClusterSpeed `json:"speeds"`
	// Runs has the program's past runs that are most like the task. Jobs has the account's most similar jobs, at any site.
	Runs []PastRun    `json:"runs"`
	Jobs []SimilarJob `json:"jobs"`
}

// ClusterSpeed is how fast a cluster has run a program.
type ClusterSpeed struct {
	// Cluster has its site's name before its own.
	Cluster string  `json:"cluster"`
	Claimed float64 `json:"claimed"`
	Learned float64 `json:"learned"`
}

// PastRun is an attempt at a task of an earlier application.
type PastRun struct {
	Values  []string      `json:"values"`
	Cluster string        `json:"cluster"`
	Runtime units.Seconds `json:"runtime_s"`
	// Killed says that Runtime is only a lower bound.
	Killed bool         `json:"killed"`
	Memory *units.Bytes `json:"memory"`
}

// SimilarJob is a job that was imported, or a stage that the broker has run.
type SimilarJob struct {
	Site string `json:"site"`
	PastJob
}
