package world

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestAStageRunsAtItsOwnSpeed(t *testing.T) {
	cluster := sites.Cluster{Name: "c", Nodes: 1, CoresPerNode: 1, Speed: 2, Price: units.Credit}
	w, err := New(Options{Grid: sites.Grid{Sites: []sites.Site{{Name: "a", Manager: sites.Builtin, Clusters: []sites.Cluster{cluster}}}}})
	if err != nil {
		t.Fatal(err)
	}
	s := Submission{Account: "lab", Models: map[string]Model{"only": {
		Tasks: 1, Affinity: map[ClusterID]float64{{"a", "c"}: 1.5},
		Program: func(_, _, _ int) (time.Duration, int) { return time.Minute, 0 },
	}}}
	s.Name, s.Stages = "app", []api.NamedStage{{Name: "only"}}
	if err := w.Broker.Grant(s.Account, 100*units.Credit); err != nil {
		t.Fatal(err)
	}
	id, err := w.Broker.Submit(s)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.RunToRest(time.Hour); err != nil {
		t.Fatal(err)
	}
	if attempts := w.Broker.Attempts(id); len(attempts) != 1 || attempts[0].Runtime.Round(time.Second) != 20*time.Second {
		t.Errorf("a minute's work at 3 times the speed gave %+v", attempts)
	}
}
