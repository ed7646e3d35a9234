package api

// Column names one value of each task: IndexColumn, RuntimeColumn, "parameter.NAME" or "result.KEY".
type Column string

const (
	// IndexColumn is a task's index in its stage.
	IndexColumn Column = "index"
	// RuntimeColumn is a task's runtime in seconds.
	RuntimeColumn Column = "runtime_s"
)

// ParameterColumn names the column of a parameter.
func ParameterColumn(name string) Column { return Column("parameter." + name) }

// ResultColumn names the column of a key of the tasks' results.
func ResultColumn(key string) Column { return Column("result." + key) }

// ValuePage has some columns of tasks that are done, all of one stage. It may be empty and still have a Next.
type ValuePage struct {
	// Tasks has their numbers, which count through all the stages.
	Tasks []int `json:"tasks"`
	// Values has a list for each column that was asked for, in the order of Tasks. A value that a task lacks
	// is empty, and one of over 200 characters is cut short and ends in "…".
	Values [][]string `json:"values"`
	// Next is the "after" of the next page, and zero on the last.
	Next int `json:"next,omitempty"`
}
