package starter

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
)

func TestTheGridHasWhatAClusterNeeds(t *testing.T) {
	want := sites.Cluster{Name: "rare", Queue: "abaca", Properties: "cluster = 'rare'", SubmitArgs: []string{"-t", "exotic"}}
	path := filepath.Join(t.TempDir(), "grid.yaml")
	if _, err := Write(path, []Site{{Name: "s", Found: drivers.Found{Manager: sites.OAR, Clusters: []batch.Finding{{Cluster: want}}}}}); err != nil {
		t.Fatal(err)
	}
	grid, err := sites.LoadGrid(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := grid.Sites[0].Clusters[0]; got.Queue != want.Queue || got.Properties != want.Properties || !slices.Equal(got.SubmitArgs, want.SubmitArgs) {
		t.Errorf("read back %+v", got)
	}
}
