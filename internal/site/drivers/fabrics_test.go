package drivers_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/sites"
)

func TestSlurmOffersNoLeaseWiderThanAFabric(t *testing.T) {
	const leaves = "SwitchName=a Level=0 Nodes=n[1-2]\nSwitchName=b Level=0 Nodes=n3\nSwitchName=c Level=0 Nodes=n[4,9]\n"
	for above, want := range map[string]int{
		"": 2,
		"SwitchName=top Level=1 Nodes=n[1-3] Switches=a,b":     3,
		"SwitchName=top Level=1 Nodes=n[1-4,9] Switches=a,b,c": 0,
	} {
		s := substituteFor(t, sites.Slurm)
		s.Driver = open(t, site(sites.Slurm, sites.Cluster{}))
		s.program("scontrol", `echo 'TopologyPlugin = topology/tree
PartitionName=p Default=YES State=UP MaxTime=UNLIMITED
`+leaves+above+`'
for n in 1 2 3 4; do echo "NodeName=n$n CPUTot=4 State=IDLE Partitions=p"; done`)
		if got := s.MustDescribe(); len(got.Nodes) != 4 || got.MaxNodes != want {
			t.Errorf("with %q it offers %+v", above, got)
		}
	}
}
