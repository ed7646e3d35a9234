package paraver

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/units"
)

const stateRecord, eventRecord = '1', '2'

// records writes the body of a .prv file. A state is 1:THREAD:BEGIN:END:STATE, and an event is 2:THREAD:TIME:TYPE:VALUE.
type records struct {
	*Trace
	out *bufio.Writer
	// cores and nodes have the THREAD of each.
	cores, nodes []string
	// now is the time of the instant, as it is written.
	now []byte
}

// writeRecords goes in the order of time, with an instant's events before its states.
func (t *Trace) writeRecords(w io.Writer) error {
	r := &records{Trace: t, out: bufio.NewWriterSize(w, 1<<16), now: []byte("0")}
	for node, cores := range t.timeline.Nodes {
		r.nodes = append(r.nodes, thread(0, nodesApplication, node+1, 1))
		for core := range cores {
			r.cores = append(r.cores, thread(len(r.cores)+1, coresApplication, node+1, core+1))
		}
	}
	r.writeHeader()
	for _, node := range r.nodes {
		r.write(eventRecord, bandwidthEvent, 0, node)
	}
	for instant := range t.timeline.Instants() {
		r.now = strconv.AppendInt(r.now[:0], int64(instant.At), 10)
		r.writeEvents(instant)
		r.writeStates(instant)
		// The buffer remembers its first error.
		if _, err := r.out.Write(nil); err != nil {
			return err
		}
	}
	return r.out.Flush()
}

// thread names a row. Each number counts from 1, and CPU 0 is none.
func thread(cpu, application, task, thread int) string {
	return strconv.Itoa(cpu) + ":" + strconv.Itoa(application) + ":" + strconv.Itoa(task) + ":" + strconv.Itoa(thread)
}

// writeHeader gives the trace's length, each node's CPUs, and each application's tasks as THREADS:NODE. Paraver wants
// a CPU's records from a thread of the same node, which is why cores have threads of their own. The date is fixed, so
// that a simulation always gives the same bytes.
func (r *records) writeHeader() {
	var sizes, coreTasks, nodeTasks []string
	for node, cores := range r.timeline.Nodes {
		sizes = append(sizes, strconv.Itoa(cores))
		coreTasks = append(coreTasks, fmt.Sprintf("%d:%d", cores, node+1))
		nodeTasks = append(nodeTasks, fmt.Sprintf("1:%d", node+1))
	}
	list := func(items []string) string { return fmt.Sprintf("%d(%s)", len(items), strings.Join(items, ",")) }
	fmt.Fprintf(r.out, "#Paraver (01/01/1970 at 00:00):%d_ns:%s:3:1(%d:1):%s:%s\n",
		int64(r.timeline.End()), list(sizes), r.jobRows, list(coreTasks), list(nodeTasks))
}

func (r *records) writeEvents(instant timeline.Instant) {
	for _, phase := range instant.Phases {
		if phase.State == timeline.Idle {
			r.write(eventRecord, jobEvent, 0, r.jobThread(phase.Job))
		} else if r.timeline.Results[phase.Job].Job.Submit == instant.At {
			r.write(eventRecord, jobEvent, int64(phase.Job+1), r.jobThread(phase.Job))
		}
		r.writeOnCores(eventRecord, jobEvent, int64(phase.Job+1), phase.Cores)
	}
	r.writeOnCores(eventRecord, jobEvent, 0, instant.Freed)
	for _, demand := range instant.Demands {
		r.write(eventRecord, bandwidthEvent, int64((demand.Bandwidth+units.MBps/2)/units.MBps), r.nodes[demand.Node])
	}
}

func (r *records) writeStates(instant timeline.Instant) {
	for _, phase := range instant.Phases {
		if phase.State != timeline.Idle {
			r.write(stateRecord, int64(phase.End), int64(phase.State), r.jobThread(phase.Job))
			r.writeOnCores(stateRecord, int64(phase.End), int64(phase.State), phase.Cores)
		}
	}
}

func (r *records) jobThread(job int) string { return thread(0, jobsApplication, 1, r.rowOf(job)+1) }

func (r *records) writeOnCores(kind byte, first, second int64, cores []int) {
	for _, core := range cores {
		r.write(kind, first, second, r.cores[core])
	}
}

// write adds a record with the two numbers that follow its time.
func (r *records) write(kind byte, first, second int64, thread string) {
	line := append(append(r.out.AvailableBuffer(), kind, ':'), thread...)
	line = append(append(line, ':'), r.now...)
	line = strconv.AppendInt(append(line, ':'), first, 10)
	line = strconv.AppendInt(append(line, ':'), second, 10)
	_, _ = r.out.Write(append(line, '\n'))
}
