package batch

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

// Task is one task of a batch script, as the job that the script takes it for.
type Task struct {
	*api.BatchScript
	// Number counts the tasks from 1. ArrayIndex is empty outside an array.
	Number     int
	ArrayIndex string
	User       string
	// Host is the node that runs the script.
	Host string
	// Folder is where it runs, and Origin where it counts as submitted from.
	Folder, Origin string
	Walltime       time.Duration
}

// ID is the task's own job id.
func (t Task) ID() string { return strconv.FormatInt(t.JobID+int64(t.Number)-1, 10) }

// Identity gives the variables that say which job a task is, and not how large.
func (t Task) Identity() []string {
	array := strconv.FormatInt(t.JobID, 10)
	if t.Manager == api.BatchOAR {
		index := cmp.Or(t.ArrayIndex, "1")
		return []string{
			"OAR_JOB_ID=" + t.ID(), "OAR_JOBID=" + t.ID(), "OAR_JOB_NAME=" + t.JobName, "OAR_USER=" + t.User,
			"OAR_ARRAY_ID=" + array, "OAR_ARRAYID=" + array, "OAR_ARRAY_INDEX=" + index, "OAR_ARRAYINDEX=" + index,
			"OAR_WORKDIR=" + t.Folder, "OAR_O_WORKDIR=" + t.Folder, "OAR_WORKING_DIRECTORY=" + t.Folder,
			"OAR_STDOUT=" + t.FileName(t.Stdout), "OAR_STDERR=" + t.FileName(t.Stderr),
			fmt.Sprintf("OAR_JOB_WALLTIME=%d:%d:%d", t.Walltime/time.Hour, t.Walltime/time.Minute%60, t.Walltime/time.Second%60),
			fmt.Sprintf("OAR_JOB_WALLTIME_SECONDS=%d", t.Walltime/time.Second),
		}
	}
	variables := []string{
		"SLURM_JOB_ID=" + t.ID(), "SLURM_JOBID=" + t.ID(), "SLURM_JOB_NAME=" + t.JobName, "SLURM_JOB_USER=" + t.User, "SLURM_SUBMIT_DIR=" + t.Origin,
	}
	if t.ArrayIndex != "" {
		variables = append(variables, "SLURM_ARRAY_JOB_ID="+array, "SLURM_ARRAY_TASK_ID="+t.ArrayIndex)
	}
	return variables
}

// noArrayIndex is what Slurm puts for %a in a job that is no array.
const noArrayIndex = "4294967294"

var slurmSymbol = lazy.Regexp(`%(\d*)([%AaJjNnstux])`)

// FileName replaces the manager's patterns in the name of a job's file.
func (t Task) FileName(pattern string) string {
	if t.Manager == api.BatchOAR {
		return strings.NewReplacer("%jobid%", t.ID(), "%jobname%", t.JobName).Replace(pattern)
	}
	if strings.Contains(pattern, `\`) {
		return strings.ReplaceAll(pattern, `\`, "")
	}
	host, _, _ := strings.Cut(t.Host, ".")
	words := map[string]string{"%": "%", "N": host, "s": "batch", "u": t.User, "x": t.JobName}
	numbers := map[string]string{"A": strconv.FormatInt(t.JobID, 10), "a": cmp.Or(t.ArrayIndex, noArrayIndex), "J": t.ID(), "j": t.ID(), "n": "0", "t": "0"}
	return slurmSymbol().ReplaceAllStringFunc(pattern, func(symbol string) string {
		const widest = 10
		match := slurmSymbol().FindStringSubmatch(symbol)
		number, isNumber := numbers[match[2]]
		if !isNumber {
			return words[match[2]]
		}
		width, _ := strconv.Atoi(match[1])
		return strings.Repeat("0", max(min(width, widest)-len(number), 0)) + number
	})
}
