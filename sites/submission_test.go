package sites

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/units"
)

func loadSite(t *testing.T, text string) (Site, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("site.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadSite("site.yaml")
}

func TestASiteFileIsAnEntryOrAListOfOne(t *testing.T) {
	const entry = `name: nancy
clusters:
- {name: a, partition: long, properties: icelake&ib, submit_args: [-C, a b, --comment=c d]}
- {name: b, queue: short, nodes: 2}
manager: Slurm
spool: /shared//spool/
allow: [lab-a, "*"]
owner: lab-b
submit_args: --account=abc
setup: module load gcc`
	want := Site{
		Name: "nancy", Manager: Slurm, Spool: "/shared/spool", Allow: []string{"lab-a", Everyone}, Owner: "lab-b",
		SubmitArgs: []string{"--account=abc"}, Setup: "module load gcc",
		Clusters: []Cluster{
			{Name: "a", Queue: "long", Properties: "icelake&ib", SubmitArgs: []string{"-C", "a b", "--comment=c d"}, Speed: 1, Price: units.Credit, DefaultPrice: true},
			{Name: "b", Queue: "short", Nodes: 2, Speed: 1, Price: units.Credit, DefaultPrice: true},
		},
	}
	item := "- " + strings.ReplaceAll(entry, "\n", "\n  ")
	for _, text := range []string{entry, item, "sites:\n" + item, "\ufeff" + strings.ReplaceAll(entry, "\n", "\r\n")} {
		if got, err := loadSite(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

// batchSite ends on line 4.
const batchSite = "name: a\nmanager: oar\nclusters:\n- name: b\n"

func TestASpoolCountsFromItsFileOrFromHome(t *testing.T) {
	home, folder := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	path := filepath.Join(folder, "site.yaml")
	for typed, want := range map[string]string{"~/s": filepath.Join(home, "s"), "s/t": filepath.Join(folder, "s/t")} {
		if err := os.WriteFile(path, []byte(batchSite+"spool: "+typed), 0o600); err != nil {
			t.Fatal(err)
		}
		if site, err := LoadSite(path); err != nil || site.Spool != want {
			t.Errorf("%s gives %q, %v", typed, site.Spool, err)
		}
	}
}

func TestABadSiteNamesLineCauseAndCure(t *testing.T) {
	for text, want := range map[string]string{
		batchSite:                                    `site.yaml:2: manager: "spool" is missing`,
		batchSite + "spool: $SCRATCH/s":              "site.yaml:5: spool: no shell reads",
		batchSite + "spool: ~":                       "site.yaml:5: spool: no shell reads",
		batchSite + "spool: ''":                      "site.yaml:5: spool: name a folder of its own",
		batchSite + "policy: easy":                   "site.yaml:5: policy: oar does its own scheduling",
		batchSite + "allow: a, b":                    "site.yaml:5: allow: \"a, b\" is not one account; write a list",
		batchSite + "allow: [lab-*]":                 `site.yaml:5: allow: "lab-*" cannot be a name`,
		batchSite + "allow: *":                       "quotes",
		batchSite + "allow: [*]":                     "quotes",
		batchSite + `owner: "*"`:                     `site.yaml:5: owner: "*" cannot be a name`,
		batchSite + "submit_args: [-A abc]":          "site.yaml:5: submit_args: \"-A abc\" would be passed as one argument",
		batchSite + "submit_args: --a=b --c=d":       "would be passed as one argument",
		batchSite + "submit_args: [--exclude=n1,n2]": `"n2" is not an option`,
		batchSite + "submit_args: [abc]":             `"abc" is not an option`,
		batchSite + "  queue: a,b":                   `site.yaml:5: queue: "a,b" is not the name of one queue`,
		batchSite + "  queue: a\n  partition: a":     "site.yaml:6: partition: \"queue\" and \"partition\" are two names",
		oneCluster + "    partition: a":              `site.yaml:6: partition: it is for the managers oar and slurm`,
		oneCluster + "    properties: a":             `site.yaml:6: properties: it is for the managers`,
		oneCluster + "  submit_args: [-a]":           `site.yaml:6: submit_args: it is for the managers`,
		oneCluster + "- {name: c, manager: oar, spool: /s, clusters: [name: d]}":              "site.yaml:1: sites: there are 2, and an agent runs one",
		oneCluster + "  spool: /s\n- {name: c, manager: oar, spool: /s, clusters: [name: d]}": `"a" and "c" have the same spool`,
	} {
		_, err := loadSite(t, text)
		wantError(t, text, err, want)
	}
}

func TestCheckRefusesASiteThatCameFromNoFile(t *testing.T) {
	for want, spoil := range map[string]func(*Site){
		`"spool" is missing`:     func(s *Site) { s.Manager = Slurm },
		"not an absolute path":   func(s *Site) { s.Spool = "spool" },
		"cannot be a name":       func(s *Site) { s.Allow = []string{""} },
		"the setup must be text": func(s *Site) { s.Setup = "\x00" },
		"queue: it is for the":   func(s *Site) { s.Clusters[0].Queue = "long" },
		"must be one line ":      func(s *Site) { s.Manager, s.Spool, s.SubmitArgs = OAR, "/s", []string{"-a", "b\nc"} },
	} {
		grid := Local()
		spoil(&grid.Sites[0])
		wantError(t, want, grid.Check(), want)
	}
}

func TestASiteAdmitsOnlyThoseOnItsList(t *testing.T) {
	listed, open := Site{Allow: []string{"lab-a"}}, Site{Allow: []string{Everyone}}
	if (Site{}).Admits("lab-a") || !listed.Admits("lab-a") || listed.Admits("lab-b") || listed.Admits(Everyone) || !open.Admits("lab-b") {
		t.Error("the list is not obeyed")
	}
}
