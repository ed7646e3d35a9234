package agentloop_test

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// BenchmarkTrue runs a lease of tasks that do nothing, side by side with xargs.
// The agent's CPU time includes that of the scripted broker.
func BenchmarkTrue(b *testing.B) {
	const tasks = 10_000
	var ours, theirs, cpu time.Duration
	for b.Loop() {
		start := time.Now()
		must(b, exec.Command("sh", "-c", fmt.Sprintf("seq %d | xargs -P2 -I{} true", tasks)).Run())
		theirs += time.Since(start)

		s := newSite(b).startAgent()
		start, cpu = time.Now(), cpu-ownCPU(b)
		s.wantSuccess(s.buy(tasks, "", func(terms *wire.Terms) { terms.Program.Script, terms.Program.Command = "", []string{"true"} }))
		ours, cpu = ours+time.Since(start), cpu+ownCPU(b)
		s.stopAgent()
	}
	b.ReportMetric(float64(ours)/float64(theirs), "x-xargs")
	b.ReportMetric(float64(cpu.Microseconds())/float64(b.N*tasks), "agent-µs/task")
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
