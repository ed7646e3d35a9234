package drivers_test

import (
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
)

// site gives a site whose one cluster is named "c".
func site(manager sites.Manager, cluster sites.Cluster) sites.Site {
	cluster.Name, cluster.Speed = "c", 1
	return sites.Site{Name: "test", Manager: manager, Clusters: []sites.Cluster{cluster}}
}

// realSite gives a site on a real manager. With no queue and no properties it has 4 nodes of 4 cores.
func realSite(t *testing.T, manager sites.Manager, cluster sites.Cluster) sites.Site {
	t.Helper()
	if manager == sites.Builtin {
		cluster.Nodes, cluster.CoresPerNode = 4, 4
	} else {
		needs.Variable(t, "GRIDBROKER_TEST_"+strings.ToUpper(string(manager)))
	}
	return site(manager, cluster)
}

func open(t *testing.T, site sites.Site) harness.Driver {
	t.Helper()
	opened, err := drivers.Open(site)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return harness.Driver{Driver: opened, T: t}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}
