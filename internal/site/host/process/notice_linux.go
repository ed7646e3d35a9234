package process

import (
	"os"
	"strconv"
	"strings"
)

// signalsOf tells how a process takes signals, and how often it has left a processor. A zombie is not alive.
func signalsOf(pid int) (handling signals, switches int64, alive bool) {
	content, _ := os.ReadFile(procPath(pid, "status"))
	threads := 0
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		switch name {
		case "State":
			alive = !strings.HasPrefix(value, "Z") && !strings.HasPrefix(value, "X")
		case "Threads":
			threads, _ = strconv.Atoi(value)
		case "SigCgt":
			handling.caught, _ = strconv.ParseUint(value, 16, 64)
		case "SigIgn":
			handling.ignored, _ = strconv.ParseUint(value, 16, 64)
		case "voluntary_ctxt_switches":
			switches, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	// The first thread is a zombie while the others still run.
	return handling, switches, alive || threads > 1
}
