package drivers_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestFailuresThatPassAreToldFromRefusals(t *testing.T) {
	const policy = "\nsbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
	for _, c := range []struct {
		manager            sites.Manager
		said               string
		status             int
		refused, temporary bool
	}{
		{sites.Slurm, "sbatch: error: QOSMaxSubmitJobPerUserLimit" + policy, 1, true, true},
		{sites.Slurm, "sbatch: error: QOSGrpSubmitJobsLimit" + policy, 1, true, true},
		{sites.Slurm, "sbatch: error: AssocGrpSubmitJobsLimit" + policy, 1, true, true},
		{sites.Slurm, "sbatch: error: MaxSubmitJobsPerAccount" + policy, 1, true, true},
		{sites.Slurm, "sbatch: error: QOSMaxWallDurationPerJobLimit" + policy, 1, true, false},
		{sites.Slurm, "sbatch: error: Batch job submission failed: Required partition not available (inactive or drain)", 1, true, true},
		{sites.Slurm, "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation", 1, false, true},
		{sites.Slurm, "sbatch: error: Batch job submission failed: Resource temporarily unavailable", 1, false, true},
		{sites.Slurm, "sbatch: error: Batch job submission failed: Slurm backup controller in standby mode", 1, false, true},
		{sites.Slurm, "/scratch is temporarily slow; keep to at most 100 jobs\nsbatch: error: Batch job submission failed: Invalid qos", 1, true, false},
		{sites.Slurm, "no more than 4 GPUs for short jobs", 1, false, false},
		{sites.OAR, "[ADMISSION RULE] Error: you cannot have more than 100 waiting or running jobs", 254, true, true},
		{sites.OAR, "Maximum number of jobs reached", 254, true, true},
		{sites.OAR, "[ADMISSION RULE] Error: walltime too big", 254, true, false},
	} {
		t.Run(c.said, func(t *testing.T) {
			s := substituteFor(t, c.manager)
			s.program(s.submitter, fmt.Sprintf("cat >&2 <<'END'\n%s\nEND\nexit %d", c.said, c.status))
			err := s.Submit(t.Context(), harness.NewJob(t, "true"))
			if errors.Is(err, agent.ErrRefused) != c.refused || errors.Is(err, agent.ErrTemporary) != c.temporary {
				t.Errorf("got %v, want one that is refused: %v, and temporary: %v", err, c.refused, c.temporary)
			}
		})
	}
}
