package sites

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoadSiteForTakesOnlyTheDriversManager(t *testing.T) {
	const batch = "spool: /s\nclusters: [{name: c, price: 1, queue: long}]"
	for text, want := range map[string]string{
		"manager: PBS\n" + batch:                                       "",
		"manager: slurm\n" + batch:                                     `no driver for "slurm"; use "pbs"`,
		"manager: pbs\nclusters: [{name: c, price: 1}]":                `"spool" is missing`,
		"clusters: [{name: c, price: 1, nodes: 1, cores_per_node: 1}]": `no driver for "builtin"; use "pbs"`,
	} {
		path := filepath.Join(t.TempDir(), "site.yaml")
		if err := os.WriteFile(path, []byte("name: a\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		site, err := LoadSiteFor("pbs", path)
		if want == "" && (err != nil || site.Manager != "pbs") || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %+v, %v", text, site, err)
		}
	}
}
