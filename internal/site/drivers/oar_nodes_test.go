package drivers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
)

func TestOARSellsEachModelOfGPUApart(t *testing.T) {
	s := substituteFor(t, sites.OAR)
	s.program("oarnodes", `echo '{"1": {"resource_id": 1, "network_address": "n1", "state": "Alive", "gpu": null, "gpu_model": null},
"2": {"resource_id": 2, "network_address": "n2", "state": "Alive", "gpu": 1, "gpu_model": "Tesla T4"},
"3": {"resource_id": 3, "network_address": "n3", "state": "Alive", "gpu": 2, "gpu_model": "A40"}}'`)
	capacities, err := s.Describe(t.Context())
	var got []string
	for _, c := range capacities {
		got = append(got, fmt.Sprint(c.Cluster, ":", c.GPUType))
	}
	if !slices.Equal(got, []string{"c:", "c.tesla-t4:Tesla T4", "c.a40:A40"}) {
		t.Fatalf("it offers %q, %v", got, err)
	}
	s.program("oarsub", "echo OAR_JOB_ID=8")
	job := harness.NewJob(t, "true")
	job.Cluster, job.Resources.GPUs = "c.a40", 1
	if err, calls := s.Submit(t.Context(), job), strings.Join(s.calls(), "\n"); err != nil || !strings.Contains(calls, "network_address IN ('n3')") {
		t.Errorf("got %v after %s", err, calls)
	}
}
