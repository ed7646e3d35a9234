//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestTasksGetOnlyTheirTypeOfGPU(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", `sites: [{name: s, clusters: [
  {name: old, cores_per_node: 1, gpus_per_node: 1, gpu_type: t4},
  {name: new, cores_per_node: 1, gpus_per_node: 1, gpu_type: Tesla A100, gpu_price: 9}]}]`)
	run := func(exitCode int, resources string) *command {
		u.write("app.yaml", "estimate: 5s\nresources: "+resources+"\nscript: test $CUDA_VISIBLE_DEVICES = 1")
		return u.run(exitCode, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out")
	}
	run(2, "{gpus: 1, gpu_type: h100}").says(`no cluster has GPUs of type "h100"; the types are Tesla A100, t4`)
	run(2, "{gpu_type: t4}").says("gpu_type", "gpus: 1")
	// Neither has become an application.
	run(0, "{gpus: 1, gpu_type: tesla a100}").says("Application 1")
	u.run(0, "sites", "--grid", "grid.yaml").says("1 GPU of type t4")
}

func TestUnlikeNodesOfAPartitionGetTheWorkThatSuitsThem(t *testing.T) {
	t.Parallel()
	realSlurm(t)
	u := newUser(t)
	u.write("grid.yaml", "sites: [{name: s, manager: slurm, spool: spool, clusters: [{name: c, queue: mixed}]}]")
	u.write("app.yaml", `
stages:
  - name: plain
    sweep: {n: 1..12}
    estimate: 1m
    script: test $SLURMD_NODENAME = n11
  - name: amd
    estimate: 1m
    resources: {gpus: 1, gpu_type: mi250}
    script: test $SLURMD_NODENAME = n12 -a -n "$ROCR_VISIBLE_DEVICES"
`)
	u.startProgram("env", "SLURM_CONF="+os.Getenv("SLURM_CONF"), binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out").exits(0)
	var clusters []string
	for _, lease := range decode[api.Receipt](u.run(0, "receipt", "1", "--json")).Leases {
		clusters = append(clusters, lease.Cluster)
	}
	if got := strings.Join(clusters, " "); !strings.Contains(got, "c.mi250") || strings.Contains(got, "c.max") || strings.Contains(got, "c.1g") {
		t.Errorf("the leases were on %s", got)
	}
}

func TestPlainTasksThatAreRefusedLeaveTheGPUNodesAlone(t *testing.T) {
	t.Parallel()
	g := newGuest(t, realSlurm(t), "")
	g.write("grid.yaml", "sites: [{name: s, manager: slurm, spool: spool, submit_args: [--licenses=none], clusters: [{name: c, queue: mixed}]}]")
	g.wantRefusal("on s/c, ", 2)
}
