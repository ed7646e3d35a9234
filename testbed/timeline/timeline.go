package timeline

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/units"
)

// State is what a job is doing. Traces use these numbers, and Paraver takes 0 for idle and 1 for useful work.
type State uint8

const (
	// Idle follows a job's last state.
	Idle State = iota
	// Running is at full speed.
	Running
	// Waiting lasts from the job's submission to its start.
	Waiting
	// Slowed is running below full speed.
	Slowed
	// Stopped is waiting for its next turn, under gang scheduling.
	Stopped
	// Killed follows the end of a job that was killed, for as long as it still needed.
	Killed
	// Unused follows the end of any other job, for the rest of its request.
	Unused
	// States is the number of states.
	States
)

func (s State) String() string {
	return [States]string{"idle", "running", "waiting", "slowed", "stopped", "killed", "unused request"}[s]
}

// UsesCores reports whether a job in this state is on its cores.
func (s State) UsesCores() bool { return s == Running || s == Slowed }

// Timeline is a schedule, with what happened between each job's start and its end. It knows jobs by their index.
type Timeline struct {
	// Nodes has the number of cores of each node. Cores are numbered through the nodes, from 0.
	Nodes []int
	// Results has every job that was played, in order of submission.
	Results []elastic.Result
	// Bandwidth is the memory bandwidth that each core of a job uses. Nil is none.
	Bandwidth []units.Bandwidth
	// histories ends with the last job that ever changed its pace.
	histories []history
}

// SetPace records that a job which has started goes on at another share of its full speed. Zero is stopped.
// Call it in the order of time.
func (t *Timeline) SetPace(now time.Duration, job int, pace float64) {
	for len(t.histories) <= job {
		t.histories = append(t.histories, history{})
	}
	state := Running
	if pace == 0 {
		state = Stopped
	} else if pace < 1 {
		state = Slowed
	}
	t.histories[job].add(now, state)
}

// Cores is the size of the machine.
func (t *Timeline) Cores() (cores int) {
	for _, size := range t.Nodes {
		cores += size
	}
	return cores
}

// IdleAt is when a job's last state ends.
func (t *Timeline) IdleAt(job int) time.Duration {
	r := &t.Results[job]
	rest := max(r.Job.Request-r.Job.Run, 0)
	if r.Killed {
		rest = r.Job.Run - r.Job.Request
	}
	return r.End + min(rest, math.MaxInt64-r.End)
}

// End is when the last state of any job ends.
func (t *Timeline) End() (end time.Duration) {
	for job := range t.Results {
		end = max(end, t.IdleAt(job))
	}
	return end
}
