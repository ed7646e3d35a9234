package oar

import "fmt"

// Policy names a rule for when a job starts.
type Policy string

// EASY starts jobs in order until one does not fit, and then any later job that
// fits now without delaying that one.
const EASY Policy = "easy"

// startJobs books the jobs of the queue that start now, and gives them.
type startJobs func(g *gantt, queue []Job, choose selectNodes) []placement

func (p Policy) rule() (startJobs, error) {
	switch p {
	case EASY, "":
		return easy, nil
	}
	return nil, fmt.Errorf("unknown queue policy %q: use %s", p, EASY)
}

func easy(g *gantt, queue []Job, choose selectNodes) []placement {
	started := inOrder(g, queue, choose)
	waiting := queue[len(started):]
	if len(waiting) < 2 {
		return started
	}
	head := g.fitEarliest(waiting[0], choose)
	g.book(head)
	defer g.release(head)
	for _, job := range waiting[1:] {
		if placed, fits := g.fitNow(job, choose); fits {
			g.book(placed)
			started = append(started, placed)
		}
	}
	return started
}

// inOrder starts jobs until one does not fit.
func inOrder(g *gantt, queue []Job, choose selectNodes) []placement {
	var started []placement
	for _, job := range queue {
		placed, fits := g.fitNow(job, choose)
		if !fits {
			break
		}
		g.book(placed)
		started = append(started, placed)
	}
	return started
}

// The other policies.
const (
	FCFS         Policy = "fcfs"
	Conservative Policy = "conservative"
	MPFS         Policy = "mpfs"
	Gang         Policy = "gang"
)

// ParsePolicy reads the name of a policy. No name is EASY.
func ParsePolicy(name string) (Policy, error) {
	switch p := Policy(name); p {
	case "":
		return EASY, nil
	case FCFS, EASY, Conservative, MPFS, Gang:
		return p, nil
	}
	return "", fmt.Errorf("unknown queue policy %q: use fcfs, easy, conservative, mpfs or gang", name)
}

// Order is the order in which EASY tries the jobs behind the head of the queue.
type Order string

// The orders of backfilling.
const (
	ByArrival     Order = "fcfs"
	ShortestFirst Order = "shortest"
)
