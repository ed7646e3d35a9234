package slurm

import (
	"fmt"
	"testing"
)

func TestGPUsInUse(t *testing.T) {
	for name, c := range map[string]struct {
		node, jobs string
		private    bool
		want       string
	}{
		"tracked":          {"Gres=gpu:4", "1|5:00|n1|cpu=1,gres/gpu=2,gres/gpu:a100=2|", false, " 2 for 5m0s"},
		"tracked by type":  {"Gres=gpu:a100:4(S:0,1)", "1|5:00|n1|cpu=1,gres/gpu:a100=2|N/A|N/A|", false, "a100 2 for 5m0s"},
		"asked of a node":  {"Gres=gpu:a100:4", "1|5:00|n1|cpu=1|gres/gpu|N/A|", false, "a100 1 for 5m0s"},
		"asked of the job": {"Gres=gpu:4", "1|5:00|n[1-2]|cpu=2|N/A|gres:gpu:6|", false, " 3 for 5m0s"},
		"uneven":           {"Gres=gpu:4 GresUsed=gpu:(null):1(IDX:0)", "1|5:00|n[1-2]|cpu=2|N/A|gres:gpu:4|", false, " 1 for 5m0s"},
		"asked of a task":  {"Gres=gpu:4 GresUsed=gpu:3(IDX:0,2-3)", "1|5:00|n1|cpu=1|N/A|N/A|\n2|9:00|n1|cpu=1|N/A|N/A|", false, " 3 for 9m0s"},
		"hidden":           {"Gres=gpu:4 CPUAlloc=1 AllocTRES=cpu=1,gres/gpu=2", "", true, " 2 for 1h0m0s"},
		"just ended":       {"Gres=gpu:4 CPUAlloc=1 GresUsed=gpu:2", "", false, ""},
		"shards":           {"Gres=gpu:2,shard:8 GresUsed=gpu:0,shard:3(3/4,0/4)", "1|5:00|n1|cpu=1|gres:shard:3|N/A|", false, " 1 for 5m0s"},
		"two types": {"Gres=gpu:a100:2,gpu:1g.5gb:7 GresUsed=gpu:a100:0(IDX:N/A),gpu:1g.5gb:3(IDX:2-4)",
			"1|5:00|n1|cpu=1|gres:gpu:3|N/A|", false, "1g.5gb 3 for 5m0s"},
	} {
		d := Driver{settings: &settings{privateJobs: c.private}}
		n := readNode(records("NodeName=n1 CPUTot=8 State=MIXED "+c.node, "NodeName")[0])
		if err := d.addLoad([]*node{n}, "JOBID|\n"+c.jobs); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, sold := range n.byGPUType() {
			for _, use := range sold.Busy {
				if use.GPUs > 0 {
					got += fmt.Sprint(sold.GPUType, " ", use.GPUs, " for ", use.For)
				}
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
