//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

const threeNodes = `sites:
  - name: lyon
    setup: export FROM_SETUP=yes
    clusters: [{name: c, nodes: 3, cores_per_node: 2}]
`

func TestMpirunStartsTheRanksOfTheExample(t *testing.T) {
	t.Parallel()
	needs.Program(t, "mpicc")
	needs.Program(t, "mpirun")
	u := newUser(t)
	example, err := filepath.Abs("../../configs/examples/mpi/app.yaml")
	u.must(err)
	u.write("grid.yaml", "sites: [{name: lyon, clusters: [{name: c, nodes: 2, cores_per_node: 2}]}]")
	rows := u.settled(decode[api.Status](u.run(0, "run", example, "--grid", "grid.yaml", "--out", "out", "--json")))
	if len(rows) != 2 {
		t.Fatalf("the rows are %+v", rows)
	}
	for _, r := range rows {
		if got := u.read(fmt.Sprintf("out/tasks/%d/stdout", r.Index)); got != "pi = 3.14159265 on 4 ranks\n" {
			t.Errorf("task %d prints %q", r.Index, got)
		}
	}
}

func TestAParallelTaskStartsOnceWithALinePerCore(t *testing.T) {
	t.Parallel()
	for resources, want := range map[string]string{
		"{nodes: 3, cores_per_node: 2}": "6 2 6 yes\n",
		"{ranks: 5}":                    "5 1 5 yes\n",
		"{exclusive: true}":             "2 2 2 yes\n",
		"{exclusive: true, cores: 1}":   "1 1 1 yes\n",
	} {
		u := newUser(t)
		u.write("grid.yaml", threeNodes)
		u.write("app.yaml", "estimate: 1m\nresources: "+resources+`
script: echo $GRIDBROKER_CORES $OMP_NUM_THREADS $(grep -cx localhost "$GRIDBROKER_NODEFILE") $FROM_SETUP >> "$HOME/told"`)
		u.settled(decode[api.Status](u.run(0, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")))
		if got := u.read("told"); got != want {
			t.Errorf("%s is told %q, want %q", resources, got, want)
		}
	}
}

func TestATaskWiderThanEveryClusterIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", threeNodes)
	u.write("app.yaml", "command: hostname\nranks: 7")
	u.run(2, "run", "app.yaml", "--grid", "grid.yaml").says("needs 4 nodes")
}
