package workdir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAFolderIsToldFromAnotherOfItsPath(t *testing.T) {
	disk := api.FolderID{Host: "login", Boot: "1", Device: "8", Local: true, Inode: "34", Owner: "1000", Created: "5.1"}
	mounted := api.FolderID{Host: "node", Boot: "2", Device: "50", Inode: "34", Owner: "1000"}
	with := func(id api.FolderID, change func(*api.FolderID)) api.FolderID {
		change(&id)
		return id
	}
	for name, test := range map[string]struct {
		a, b api.FolderID
		same bool
	}{
		"exported to a node":           {disk, mounted, true},
		"mounted by two machines":      {mounted, with(mounted, func(id *api.FolderID) { id.Host, id.Boot, id.Device = "other", "3", "51" }), true},
		"after a reboot":               {disk, with(disk, func(id *api.FolderID) { id.Boot, id.Device = "9", "9" }), true},
		"bound into a container":       {disk, with(disk, func(id *api.FolderID) { id.Host = "box" }), true},
		"on a clone of the machine":    {disk, with(disk, func(id *api.FolderID) { id.Host, id.Boot = "clone", "4" }), false},
		"under another mount":          {disk, with(disk, func(id *api.FolderID) { id.Device = "9" }), false},
		"made again with its inode":    {disk, with(disk, func(id *api.FolderID) { id.Created = "6.1" }), false},
		"another on the server":        {disk, with(mounted, func(id *api.FolderID) { id.Inode = "35" }), false},
		"the root of another's server": {mounted, with(mounted, func(id *api.FolderID) { id.Host, id.Owner = "far", "52001" }), false},
	} {
		if Same(test.a, test.b) != test.same || Same(test.b, test.a) != test.same {
			t.Errorf("%s: want %t", name, test.same)
		}
	}
}

func TestFindSaysWhatASiteLacks(t *testing.T) {
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	for _, err := range []error{os.MkdirAll(in("lab/a"), 0o755), os.Mkdir(in("lab2"), 0o755), os.WriteFile(in("lab/file"), nil, 0o644), os.Symlink("lab", in("alias"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var stage api.Stage
	if err := At(&stage, in("alias/a")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"lab/a": "", "alias/a/": "", "lab": "is another folder", "lab/b": "has no folder", "lab/file": "is a file", "lab2": "does not let", "absent": "does not let",
	} {
		if _, err := Find(in(path), stage.Here, []string{in("alias")}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}
