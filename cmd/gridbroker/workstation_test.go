package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAWorkstationGivesWayToItsOwner(t *testing.T) {
	u := newUser(t)
	u.workstation = true
	for range runtime.NumCPU() {
		spinner := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		u.must(spinner.Start())
		t.Cleanup(func() { spinner.Wait() })
	}
	cluster := func(args ...string) api.Cluster {
		return decode[[]api.Site](u.run(0, append([]string{"sites", "--json"}, args...)...))[0].Clusters[0]
	}
	u.waitFor("the owner's load to show", func() bool {
		c := cluster()
		return c.BusyCores > 0 && c.Load > 0
	})
	u.write("oversold.yaml", fmt.Sprintf("sites: [{name: s, clusters: [{name: c, nodes: 2, cores_per_node: %d}]}]", runtime.NumCPU()))
	if c := cluster("--grid", "oversold.yaml"); c.BusyCores > 0 {
		t.Errorf("a grid that oversells shows %+v", c)
	}
	u.write("app.yaml", "estimate: 1s\nscript: test $(nice) -ge 10\n")
	u.run(0, "run", "app.yaml")
}
