package process

import (
	"os/exec"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/poll"
)

func TestLeasesAreNotAmongTheOthers(t *testing.T) {
	meter := Meter{}
	for cpu := range 4096 {
		meter.CPUs = append(meter.CPUs, cpu)
	}
	for variable, counts := range map[string]bool{"OWNER=1": true, LeaseVariable + "=gb-1": false} {
		spinner := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		spinner.Env = []string{variable}
		if err := spinner.Start(); err != nil {
			t.Fatal(err)
		}
		pid, first := spinner.Process.Pid, &reading{at: time.Now()}
		poll.Until(t, "it to use a processor", 10*time.Millisecond, func() bool { return statusOf(pid).cpu > 0 })
		// Other tests run beside this one, so only this process is looked at.
		last := &reading{at: time.Now(), byProcess: map[int]time.Duration{pid: meter.read().byProcess[pid]}}
		if cores := meter.coresBetween(first, last); cores > 0 != counts {
			t.Errorf("with %s it counts for %v cores", variable, cores)
		}
		spinner.Process.Kill()
		spinner.Wait()
	}
}
