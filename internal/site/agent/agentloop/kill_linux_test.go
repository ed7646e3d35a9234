package agentloop_test

import (
	"fmt"
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestKilledWorkersLeaveNoProcess(t *testing.T) {
	t.Parallel()
	// A task's parent is the worker, and the worker's is the keeper.
	const script = `(trap '' HUP TERM; sleep 600) &
keeper=$(cut -d' ' -f4 /proc/$PPID/stat)
echo ready > "$S/ran"; until [ -e "$S/gate" ]; do sleep 0.02; done
`
	for name, kill := range map[string]string{
		"worker": "kill -9 $PPID",
		"keeper": "kill -9 $keeper",
		"both":   "(kill -STOP $keeper $PPID; kill -9 $keeper $PPID) &",
	} {
		for _, away := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", agent away ", away), func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				s.options.Trusted = account // A confined task could kill neither.
				s.startAgent()
				l := s.buy(1, script+kill+"\nsleep 600")
				s.until("the task is ready", func() bool { return len(s.words("ran")) > 0 && l.events > 0 })
				if away {
					s.stopAgent()
				}
				s.openGate()
				if away {
					s.until("keeper and worker are gone", func() bool { return !s.alive(l)[string(l.tag)] })
					s.startAgent()
				}
				s.wantEnd(l, wire.EndDied, "")
				if l.state.Elapsed <= 0 {
					t.Errorf("it ends at %v, want its last record", l.state.Elapsed)
				}
			})
		}
	}
}
