package oar_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// A node's first letter names its fabric.
const threeFabrics = `SwitchName=s1 Nodes=a[1-2]
SwitchName=s2 Nodes=b[1-3]
SwitchName=s3 Nodes=a[3-4]
SwitchName=s4 Nodes=c1
SwitchName=top Switches=s1,s3`

func TestNoJobSpansTwoFabrics(t *testing.T) {
	spec, names, err := topology.ParseSlurm(threeFabrics)
	if err != nil {
		t.Fatal(err)
	}
	var nodes []oar.Node
	for _, name := range names {
		nodes = append(nodes, oar.Node{Name: name, Size: units.Resources{Cores: 2}})
	}
	for _, policy := range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative, oar.MPFS, oar.Gang} {
		for _, selector := range []oar.Selector{oar.FirstFit, oar.BestFit, oar.Random, oar.FTSC, oar.SDM, oar.MDM, oar.LessConsume} {
			m, err := oar.New(oar.Options{Nodes: nodes, Topology: &spec, Policy: policy, Selector: selector})
			if err != nil {
				t.Fatal(err)
			}
			if err := m.Submit(oar.Job{ID: "too wide", Cores: 9, Walltime: time.Hour}); !errors.Is(err, oar.ErrNeverFits) {
				t.Errorf("a job that is wider than any fabric gives %v", err)
			}
			const jobs = 40
			random := rand.New(rand.NewPCG(1, 2))
			for i := range jobs {
				job := oar.Job{ID: fmt.Sprint(i), Cores: 1 + random.IntN(8), Walltime: time.Hour}
				if i%2 == 0 {
					job.Cores, job.Nodes, job.PerNode.Cores = 0, 1+random.IntN(4), 1+random.IntN(2)
				}
				if err := m.Submit(job); err != nil {
					t.Fatal(err)
				}
			}
			var running []string
			for ended, now := 0, time.Unix(0, 0); ended < jobs; ended, now = ended+1, now.Add(time.Minute) {
				for _, booking := range m.Schedule(now) {
					running = append(running, booking.Job.ID)
					for _, node := range booking.Nodes {
						if node[0] != booking.Nodes[0][0] {
							t.Fatalf("%s, %s: a job has %v", policy, selector, booking.Nodes)
						}
					}
				}
				if len(running) == 0 {
					t.Fatalf("%s, %s: only %d jobs ran", policy, selector, ended)
				}
				m.End(running[0])
				running = running[1:]
			}
		}
	}
}
