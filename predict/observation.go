package predict

import (
	"math"
	"strconv"
	"strings"
)

// An observation is a run, and how much it counts.
type observation struct {
	Run
	weight float64
}

// mostRunning bounds the work of a fit, however many tasks run.
const mostRunning = 128

// observe lists a history's runs, then an even sample of the running tasks.
// Running tasks are the longer ones, so they must count no more than the
// finished runs, of which the history keeps only a share.
func observe(history *History, running []Run) []observation {
	sampled := min(len(running), mostRunning)
	runs := make([]observation, 0, history.Len()+sampled)
	for _, run := range history.runs() {
		runs = append(runs, observation{run, 1})
	}
	for i := range sampled {
		run := running[i*len(running)/sampled]
		run.Cut, run.Speed = true, usableSpeed(run.Speed)
		runs = append(runs, observation{run, history.keptShare() * float64(len(running)) / float64(sampled)})
	}
	for i := range runs {
		runs[i].Runtime = max(runs[i].Runtime, shortest)
	}
	return runs
}

func finished(runs []observation) int {
	count := 0
	for _, run := range runs {
		if !run.Cut {
			count++
		}
	}
	return count
}

// parameter is a task's value at one position, or "" if it has none there.
func parameter(parameters []string, position int) string {
	if position < len(parameters) {
		return hashIfLong(parameters[position])
	}
	return ""
}

// number reads a parameter that is one, with a decimal point or a decimal comma.
func number(text string) (float64, bool) {
	const largest = 1e100 // leaves room to square it
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return x, err == nil && math.Abs(x) <= largest
}
