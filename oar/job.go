package oar

import (
	"errors"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Job asks for the same resources on each of a number of nodes, or else for a
// number of cores wherever they are.
type Job struct {
	// ID is unique among the jobs that wait or run.
	ID      string
	Nodes   int
	PerNode units.Resources
	// Cores stands instead of Nodes and PerNode.
	Cores int
	// PerCore is the memory, bandwidth and disk that go with each of the Cores.
	PerCore units.Resources
	// Threshold is the largest penalty that the job accepts, from 1 up: it waits
	// rather than be slowed more. Zero accepts any.
	Threshold units.Slowdown
	// Switches, if set, divides the nodes or cores evenly among that many switches.
	Switches int
	// Walltime is how long the job is expected to run at most.
	Walltime time.Duration
	// Limit, if set, says that Walltime is only a prediction, which [Manager.Extend]
	// may take this far. EASY goes by it once the head of the queue is long overdue.
	Limit time.Duration
	// Alternatives makes the job moldable: of these shapes and its own, it takes
	// the one that ends first.
	Alternatives []Shape
	// Labels must all be on each of its nodes.
	Labels []string
	// Queue names one of [Options.Queues]. Without one the job has priority 0.
	Queue string
	// BestEffort runs it on what is idle, until another job needs the room.
	BestEffort bool
}

// Shape is one way to run a job. Its fields mean what those of [Job] do.
type Shape struct {
	Nodes    int
	PerNode  units.Resources
	Cores    int
	PerCore  units.Resources
	Switches int
	Walltime time.Duration
}

// Booking is when and where a job runs.
type Booking struct {
	// Job has the shape that was chosen, and the walltime that [Options.ReqTime] gives it.
	Job   Job
	Start time.Time
	// Nodes holds the names of the job's nodes, and Cores how many it has on each.
	Nodes []string
	Cores []int
	// Penalty is how much its worst node slows it as it starts. It is zero until then.
	Penalty units.Slowdown
	// Row is the job's row under [Gang], from 0.
	Row int
}

// Wait is the forecast of a job that has not started.
type Wait struct {
	// Booking is what to expect if every job uses all its walltime and none is
	// submitted. Its Start is zero, and its Nodes empty, where they are not known.
	Booking
	// Reason says in plain words why the job has not started.
	Reason string
}

func (j Job) shape() Shape {
	return Shape{Nodes: j.Nodes, PerNode: j.PerNode, Cores: j.Cores, PerCore: j.PerCore, Switches: j.Switches, Walltime: j.Walltime}
}

func (j Job) withShape(s Shape) Job {
	j.Nodes, j.PerNode, j.Cores, j.PerCore, j.Switches, j.Walltime = s.Nodes, s.PerNode, s.Cores, s.PerCore, s.Switches, s.Walltime
	j.Alternatives = nil
	return j
}

// width is the number of cores in all.
func (s Shape) width() int { return s.Cores + s.Nodes*s.PerNode.Cores }

// part is the unit that a selector places: a node's share, or else one core's.
func (s *Shape) part() units.Resources {
	if s.Cores == 0 {
		return s.PerNode
	}
	part := s.PerCore
	part.Cores = 1
	return part
}

// partsInGroup is the number of parts under each of its switches, or else in all.
func (s *Shape) partsInGroup() int { return (s.Nodes + s.Cores) / max(s.Switches, 1) }

// check validates the shape. Its error continues a sentence that starts with the job's name.
func (s Shape) check() error {
	switch {
	case s.Cores != 0 && (s.Nodes != 0 || s.PerNode != units.Resources{}), s.Cores == 0 && s.PerCore != units.Resources{}:
		return errors.New("must ask for cores anywhere or for nodes, not both")
	case s.Cores < 1 && (s.Nodes < 1 || s.PerNode.Cores < 1):
		return errors.New("must ask for at least one core of one node")
	case s.PerNode.Negative() || s.PerCore.Negative() || s.PerCore.Cores > 1:
		return errors.New("must ask for no negative amount, and for no more cores in PerCore")
	case s.part().Bandwidth > units.MaxBandwidth:
		return fmt.Errorf("must ask for at most %v of memory bandwidth", units.MaxBandwidth)
	case s.Switches < 0 || s.Switches > 0 && (s.Nodes+s.Cores)%s.Switches != 0:
		return errors.New("must ask for nodes or cores that divide evenly among its switches")
	case s.Walltime <= 0:
		return errors.New("needs a walltime above zero")
	}
	return nil
}
