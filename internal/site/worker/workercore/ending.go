package workercore

import (
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// abandonTimeout bounds the wait for killed tasks, which a hung file system can keep alive.
const abandonTimeout = 2 * time.Second

// ending is why a worker is leaving, and by when.
type ending struct {
	end wire.End
	by  time.Duration
	// urgency is that with which its tasks are asked to save first.
	urgency Urgency
}

// end begins to leave. The first cause stands.
func (w *Worker) end(cause wire.Cause, detail string) {
	if w.phase >= phaseEnding {
		return
	}
	w.phase = phaseEnding
	w.ending = ending{end: wire.End{Cause: cause, Detail: detail}, by: w.now + abandonTimeout}
	w.do(Abandon{})
}

// endPaidTime ends the paid time. A site whose setup, or whose unpacking of an image, took all of it has sold nothing.
func (w *Worker) endPaidTime() {
	if w.phase <= phasePreparing && w.contract.Setup+w.contract.Terms.Program.Setup+w.contract.Terms.Program.Container.Image != "" {
		w.end(wire.EndSiteFault, "the paid time ended before the setup did")
		return
	}
	w.end(wire.EndPaidTime, "")
}

// fail blames the site, unless the error names another end.
func (w *Worker) fail(err error) {
	if end, named := errors.AsType[*wire.End](err); named {
		w.end(end.Cause, end.Detail)
		return
	}
	w.end(wire.EndSiteFault, err.Error())
}

// leaveIfDone writes the end record once every task that started has its outcome.
func (w *Worker) leaveIfDone() {
	if w.anyBusy() && !w.due(w.ending.by) {
		return
	}
	for i := range w.slots {
		if w.slots[i].busy {
			w.finishTask(Ended{Slot: i, Halted: true})
		}
	}
	w.phase = phaseLeft
	w.write(record.Entry{End: &w.ending.end})
	w.do(Leave{End: w.ending.end})
}
