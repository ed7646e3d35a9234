package logjob

import (
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/predict/instances"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// Describe gives all that is known of a job before it runs.
func Describe(job workload.Job) instances.Job {
	return instances.Job{
		User: name(job.User), Program: name(job.Program), Queue: name(job.Queue),
		Cores: job.Cores, Request: job.Request, Submit: Date(job.Submit),
	}
}

// name is empty for what a log does not know.
func name(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

// Date turns a time since the start of a log into a date.
func Date(sinceStart time.Duration) time.Time { return time.Unix(0, 0).Add(sinceStart) }
