package paraver

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/testbed/timeline"
)

const defaults = `DEFAULT_OPTIONS

LEVEL THREAD
UNITS NANOSEC

DEFAULT_SEMANTIC

THREAD_FUNC State As Is
`

// colours are those of the reports' plots, as red, green and blue.
var colours = [timeline.States]string{
	timeline.Idle: "255,255,255", timeline.Running: "0,114,178", timeline.Waiting: "240,228,66", timeline.Slowed: "230,159,0",
	timeline.Stopped: "204,121,167", timeline.Killed: "213,94,0", timeline.Unused: "86,180,233",
}

// writeConfiguration writes the .pcf file.
func (t *Trace) writeConfiguration(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, defaults, "\nSTATES\n")
	for state := range timeline.States {
		name := state.String()
		fmt.Fprintf(out, "%d %s%s\n", state, strings.ToUpper(name[:1]), name[1:])
	}
	fmt.Fprint(out, "\nSTATES_COLOR\n")
	for state, colour := range colours {
		fmt.Fprintf(out, "%d {%s}\n", state, colour)
	}
	fmt.Fprintf(out, "\nEVENT_TYPE\n0 %d Memory bandwidth assigned (MB/s)\n", bandwidthEvent)
	fmt.Fprintf(out, "\nEVENT_TYPE\n0 %d Job\nVALUES\n0 none\n", jobEvent)
	for job := range t.timeline.Results {
		fmt.Fprintln(out, job+1, t.jobName(job))
	}
	return out.Flush()
}

// writeRowNames writes the .row file.
func (t *Trace) writeRowNames(w io.Writer) error {
	out := bufio.NewWriter(w)
	nodes, cores := len(t.timeline.Nodes), t.timeline.Cores()
	level := func(name string, size int) { fmt.Fprintf(out, "LEVEL %s SIZE %d\n", name, size) }
	numbered := func(format string, count int) {
		for i := range count {
			fmt.Fprintf(out, format+"\n", i)
		}
	}
	level("CPU", cores)
	numbered("core %d", cores)
	fmt.Fprintln(out)
	level("NODE", nodes)
	numbered("node %d", nodes)
	fmt.Fprintln(out)
	level("APPL", 3)
	fmt.Fprint(out, "Jobs\nCores\nNodes\n\n")
	level("TASK", 1+2*nodes)
	fmt.Fprintln(out, "Jobs")
	numbered("cores of node %d", nodes)
	numbered("node %d", nodes)
	fmt.Fprintln(out)
	level("THREAD", t.Rows())
	if len(t.timeline.Results) > 0 && !t.SharesRows() {
		for job := range t.jobRows {
			fmt.Fprintln(out, t.jobName(job))
		}
	} else {
		numbered("jobs, row %d", t.jobRows)
	}
	numbered("core %d", cores)
	numbered("node %d", nodes)
	return out.Flush()
}

// jobName is one line that no reader takes for a keyword or a comment, whatever the log calls the job.
func (t *Trace) jobName(job int) string {
	id := t.timeline.Results[job].Job.ID
	if !utf8.ValidString(id) || strings.ContainsFunc(id, spelling.IsUnsafe) {
		id = strconv.Quote(id)
	}
	return "job " + id
}
