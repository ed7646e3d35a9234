package tree

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestCheck(t *testing.T) {
	safe := []api.File{{Path: "d", Folder: true}, {Path: "d/f"}, {Path: "d/up", Link: ".."}, {Path: "d/e/l", Link: "./../../x/"}}
	if err := Check(safe); err != nil {
		t.Error(err)
	}
	for name, files := range map[string][]api.File{
		"a path that goes up":        {{Path: "../f"}},
		"an absolute link":           {{Path: "l", Link: "/f"}},
		"a link that goes up":        {{Path: "d/l", Link: "../../f"}},
		"up from where a link leads": {{Path: "d/up", Link: ".."}, {Path: "l", Link: "d/up/.."}},
		"a link inside a link":       {{Path: "d/up/l", Link: "../.."}, {Path: "d/up", Link: ".."}},
		"a file inside a file":       {{Path: "f"}, {Path: "f/g"}},
		"a link and a file at once":  {{Path: "f", Link: "g"}, {Path: "f"}},
	} {
		if Check(files) == nil {
			t.Errorf("%s passes", name)
		}
	}
}
