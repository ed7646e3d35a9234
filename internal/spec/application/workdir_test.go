package application

import (
	"maps"
	"os"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAWorkdirIsAPathOfTheSitesOrAFolderBesideTheFile(t *testing.T) {
	inProject(t)
	app := mustLoad(t, "{command: ./sieve, workdir: {lyon: /scratch/me, default: ~/work}}")
	if !maps.Equal(app.Workdir, map[string]string{"lyon": "/scratch/me", api.AnySite: "~/work"}) || app.Here != (api.FolderID{}) {
		t.Errorf("it has %v and %v", app.Workdir, app.Here)
	}
	app = mustLoad(t, "{command: ./sieve, inputs: [sieve, data], workdir: .}")
	if _, err := os.Stat(app.Workdir[api.AnySite] + "/sieve"); err != nil || app.Here.Inode == "" || len(app.Inputs) > 0 {
		t.Errorf("it has %v, %v and %v", app.Workdir, app.Here, app.Inputs)
	}
	if app = mustLoad(t, "{command: 'a {{f}}', sweep: {f: {files: 'data/*.txt'}}, workdir: .}"); len(app.TaskInputs) > 0 {
		t.Errorf("it sends %v", app.TaskInputs)
	}
	mustLoad(t, "{command: a, inputs: [data]}")
	_, err := LoadWith("p/app.yaml", time.Now(), Options{Here: true})
	wantError(t, "--here, beside the file's folder", err, "get no files")
}

func TestWhatCannotBeRightInPlaceOrInAContainerIsRefused(t *testing.T) {
	inProject(t)
	for keys, want := range map[string]string{
		"workdir: absent":                          "cannot run in the folder",
		"workdir: sieve":                           "not a folder",
		"workdir: ''":                              "start it with /",
		"workdir: {}":                              "names no folder",
		"workdir: {lyon: data}":                    "start it with /",
		"workdir: $SCRATCH/a":                      "no shell reads",
		"workdir: '/a/{{n}}'":                      "no {{name}} is replaced",
		"workdir: /a, inputs: [data]":              "get no files",
		"workdir: ., inputs: [../shared/tool]":     "outside their folder",
		"workdir: /a, speculate: true":             "would write the same files",
		"workdir: /a, outputs: ['*.txt']":          "files of them all",
		"workdir: /a, checkpoint: {files: [s.ck]}": "files of them all",
		"container: alpine":                        "docker://alpine:3",
		"container: fit.py":                        "is not an image file",
		"container: 'ftp://a/b'":                   "not the address",
		"container: 'docker://'":                   "not the address",
		"container: $HOME/a.sif":                   "no shell reads",
	} {
		_, err := load(t, "{command: a, sweep: {n: 1..2}, "+keys+"}")
		wantError(t, keys, err, want)
	}
}

func TestAnImageIsAFileToSendOrLiesAtTheSites(t *testing.T) {
	inProject(t)
	loaded, err := load(t, "{command: a, container: data/a.txt}")
	must(t, err)
	if image := loaded.Application.Container; image.Size != 3 || loaded.Sources[image.Checksum] == "" {
		t.Errorf("the image is %+v, among %v", image, loaded.Sources)
	}
	if image := mustLoad(t, "{command: a, container: /images/of/the/site.sif}").Container; !image.IsPath() {
		t.Errorf("the image is %+v", image)
	}
	before := mustLoad(t, "{command: a, container: data}").Container
	write(t, "p/data/deep/b.txt", "changed", 0o644)
	if after := mustLoad(t, "{command: a, container: data}").Container; !after.IsPath() || after == before {
		t.Errorf("the folder was %+v, and is %+v", before, after)
	}
}
