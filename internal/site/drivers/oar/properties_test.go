package oar

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func TestMemoryIsReadUnderEachName(t *testing.T) {
	for properties, mib := range map[string]units.Bytes{
		`"memnode": 9000, "memcore": 2000`:   9000,
		`"mem_node": "9000"`:                 9000,
		`"memnode": null, "memcore": 2000.5`: 8002,
		`"mem_core": 2000`:                   8000,
		`"memcpu": 3000`:                     6000,
		`"mem": 63`:                          63 * 1024,
		`"mem": 16000`:                       16000,
		`"mem": "big", "memnode": -1`:        0,
		`"memnode": 1e30`:                    0,
	} {
		output := "["
		for id := range 4 {
			output += fmt.Sprintf(`{"id": %d, "cpu": %d, "network_address": "n", %s},`, id, id/2, properties)
		}
		resources, err := readResources(output[:len(output)-1] + "]")
		if nodes := nodesOf(resources, nil, time.Now()); err != nil || nodes[0].Size.Memory != mib*units.MiB {
			t.Errorf("%s: got %+v, %v", properties, nodes, err)
		}
	}
}

func TestProductionMeansNothingWithoutItsQueue(t *testing.T) {
	resources := []resource{{Host: "a"}, {Host: "b", accessProperties: accessProperties{Production: yes}}}
	reached, way, err := (&Driver{production: new("")}).reach(t.Context(), resources, "", nil)
	if err != nil || len(reached) != 2 || way != (access{}) {
		t.Errorf("got %+v, %+v, %v", reached, way, err)
	}
}

func TestProposedClustersShareNoNode(t *testing.T) {
	got := map[string]string{}
	for _, g := range groupsOf([]resource{{}, {Cluster: "a"}, {Cluster: "a", accessProperties: accessProperties{Exotic: yes}}}) {
		got[g.cluster.Name] = g.cluster.Properties
	}
	if !reflect.DeepEqual(got, map[string]string{
		"main":     "cluster IS NULL OR cluster = ''",
		"a":        "(cluster = 'a') AND (exotic IS NULL OR exotic <> 'YES')",
		"a-exotic": "(cluster = 'a') AND exotic = 'YES'",
	}) {
		t.Errorf("got %q", got)
	}
}
