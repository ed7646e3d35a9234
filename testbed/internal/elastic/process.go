package elastic

import (
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// process is a job that has started and not ended.
type process struct {
	// due is when the job ends, if its pace holds. It is never while the job is stopped.
	due time.Duration
	job int
	*progress
}

// progress is kept apart from process, so that the search for the next end reads little memory.
type progress struct {
	id     string
	row    int
	shares []Share
	// pace is the job's speed from the time since, and zero while it is stopped. At that time the job
	// had run for served, and left was the time that it still needed at a pace of 1.
	pace                float64
	since, served, left time.Duration
	// limit is how long the job may run. overruns says that it needs longer at its present pace.
	limit    time.Duration
	overruns bool
}

func (p *process) setPace(now time.Duration, pace float64) {
	ran := now - p.since
	if p.pace > 0 {
		p.served, p.left = p.served+ran, max(p.left-scale(ran, p.pace), 1)
	}
	p.since, p.pace, p.due = now, pace, never
	if pace > 0 {
		needed, allowed := max(scale(p.left, 1/pace), 1), p.limit-p.served
		p.due, p.overruns = plus(now, min(needed, allowed)), needed > allowed
	}
}

// scale multiplies a duration. It is exact for a factor of 1, and gives never on overflow.
func scale(d time.Duration, factor float64) time.Duration {
	if factor == 1 {
		return d
	}
	if scaled := math.Round(float64(d) * factor); scaled < float64(never) {
		return time.Duration(scaled)
	}
	return never
}

// plus adds durations, and gives never on overflow.
func plus(a, b time.Duration) time.Duration { return a + min(b, never-a) }
