package jobtable

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/cell"
	"github.com/gridbroker/gridbroker/testbed/replay"
)

const (
	idColumn     = "job_id"
	coresColumn  = "requested_number_of_resources"
	submitColumn = "submission_time"
	startColumn  = "starting_time"
	endColumn    = "finish_time"
)

// Write gives a row to each result. Times are in seconds.
func Write(w io.Writer, workloadName string, results []replay.Result) error {
	table := csv.NewWriter(w)
	// A csv.Writer keeps its first error, which Error returns.
	_ = table.Write([]string{
		idColumn, "workload_name", "profile", submitColumn, coresColumn, "requested_time", "success", "final_state", startColumn,
		"execution_time", endColumn, "waiting_time", "turnaround_time", "stretch", "allocated_resources", "consumed_energy", "metadata",
	})
	const energyNotModelled = "-1"
	workloadName = cell.Text(workloadName)
	for _, r := range results {
		success, state := "1", "COMPLETED_SUCCESSFULLY"
		if r.Killed {
			success, state = "0", "COMPLETED_WALLTIME_REACHED"
		}
		execution, turnaround := r.End-r.Start, r.End-r.Job.Submit
		_ = table.Write([]string{
			cell.Text(r.Job.ID), workloadName, "delay", seconds(r.Job.Submit), strconv.Itoa(r.Job.Cores), seconds(r.Job.Request), success, state,
			seconds(r.Start), seconds(execution), seconds(r.End), seconds(r.Start - r.Job.Submit), seconds(turnaround),
			cell.Number(float64(turnaround) / float64(min(r.Job.Run, r.Job.Request))), intervals(r.Cores), energyNotModelled, "",
		})
	}
	table.Flush()
	return table.Error()
}

func seconds(d time.Duration) string { return cell.Number(d.Seconds()) }

// intervals gives Batsim's closed ranges, such as "0-3 7".
func intervals(spans []replay.Span) string {
	text := make([]byte, 0, 64)
	for i, span := range spans {
		if i > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendInt(text, int64(span.From), 10)
		if last := span.To - 1; last > span.From {
			text = strconv.AppendInt(append(text, '-'), int64(last), 10)
		}
	}
	return string(text)
}
