package swf

import "time"

const (
	// Unknown and UnknownTime stand for a value that a log does not have.
	Unknown     = -1
	UnknownTime = -time.Second

	// MaxTime leaves room to add times up, and for logs that count from 1970.
	MaxTime = 100 * 365 * 24 * time.Hour

	fieldCount = 18
)

// Status says how a job ended.
type Status int

const (
	Failed    Status = 0
	Completed Status = 1
	Cancelled Status = 5
)

// Record is a job's line, with its fields in the format's order. Memory is in KiB for each core.
type Record struct {
	Number            int
	Submit, Wait, Run time.Duration
	Cores             int
	CPUTime           time.Duration
	Memory            float64
	RequestedCores    int
	RequestedTime     time.Duration
	RequestedMemory   float64
	Status            Status
	User, Group       int
	Program           int
	Queue, Partition  int
	PrecedingJob      int
	ThinkTime         time.Duration
}

// Blank gives a record of which nothing is known.
func Blank() Record {
	return Record{
		Unknown, UnknownTime, UnknownTime, UnknownTime, Unknown, UnknownTime, Unknown, Unknown, UnknownTime,
		Unknown, Unknown, Unknown, Unknown, Unknown, Unknown, Unknown, Unknown, UnknownTime,
	}
}

// fieldName counts from 0.
func fieldName(field int) string {
	return [fieldCount]string{
		"job number", "submit time", "wait time", "run time", "allocated cores", "CPU time", "used memory", "requested cores",
		"requested time", "requested memory", "status", "user", "group", "program", "queue", "partition", "preceding job", "think time",
	}[field]
}
