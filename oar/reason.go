package oar

import "fmt"

// waitReason explains the wait of a job that has so many others ahead of it.
func waitReason(job Job, ahead int, hasRoom, startsLater bool) string {
	switch {
	case !startsLater:
		return "it starts at the next scheduling pass"
	case hasRoom:
		return fmt.Sprintf("it leaves room for %s ahead of it in the queue", count(ahead, "job"))
	case ahead == 0:
		return fmt.Sprintf("it is first in the queue, and waits for %s", job.request())
	}
	return fmt.Sprintf("it waits for %s, behind %s", job.request(), count(ahead, "job"))
}

// request words what a job asks for.
func (j Job) request() string {
	text := count(j.PerNode.Cores, "core")
	if j.PerNode.Memory > 0 {
		text += fmt.Sprintf(" and %v of memory", j.PerNode.Memory)
	}
	if j.Nodes > 1 {
		return fmt.Sprintf("%s on each of %d nodes", text, j.Nodes)
	}
	return text + " on one node"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
