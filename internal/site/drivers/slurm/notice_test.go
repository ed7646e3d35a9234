package slurm

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestAJobWhoseTasksCanSaveAsksForNoticeOfAPreemption(t *testing.T) {
	for _, notice := range []time.Duration{0, time.Minute} {
		if words := (queue{}).sbatch([]agent.Job{{Notice: notice}}, nil).Words; slices.Contains(words, "--signal=B:TERM@0") != (notice > 0) {
			t.Errorf("with a notice of %v: %q", notice, words)
		}
	}
}
