package reuse

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

func fromFile(path, name, script string) api.Submission {
	app := api.Application{Name: cmp.Or(name, strings.TrimSuffix(filepath.Base(path), ".yaml")), Stage: api.Stage{Script: script}}
	return api.Submission{Application: app, Source: api.Source{File: path}, Out: "/p/out"}
}

func typed(folder string, words ...string) api.Submission {
	app := api.Application{Name: filepath.Base(words[0]), Stage: api.Stage{Command: words}}
	return api.Submission{Application: app, Source: api.Source{Folder: folder, Command: words}, Out: "/p/out"}
}

func TestWhichApplicationsAreRelated(t *testing.T) {
	moved := fromFile("/q/app.yaml", "", "b")
	moved.Out = "/q/out"
	for name, test := range map[string]struct {
		before, now api.Submission
		related     bool
	}{
		"an edited file":             {fromFile("/p/app.yaml", "", "a"), fromFile("/p/app.yaml", "", "b"), true},
		"a project that has moved":   {fromFile("/p/app.yaml", "", "a"), moved, true},
		"a copy of the file":         {fromFile("/p/app.yaml", "", "a"), fromFile("/p/more.yaml", "", "a"), true},
		"the same name elsewhere":    {fromFile("/p/app.yaml", "primes", "a"), fromFile("/q/v2.yaml", "primes", "b"), true},
		"a new name":                 {fromFile("/p/app.yaml", "one", "a"), fromFile("/p/app.yaml", "two", "a"), true},
		"a file written anew":        {fromFile("/p/app.yaml", "one", "a"), fromFile("/p/app.yaml", "two", "b"), false},
		"two names for one script":   {fromFile("/p/a.yaml", "one", "a"), fromFile("/p/b.yaml", "two", "a"), false},
		"another project's app.yaml": {fromFile("/p/app.yaml", "", "a"), fromFile("/q/app.yaml", "", "b"), false},
		"new arguments":              {typed("/p", "python3", "a.py"), typed("/p", "python3", "-u", "./a.py", "--fast"), true},
		"an edited line for sh":      {typed("/p", "sh", "-c", "a"), typed("/p", "sh", "-c", "b"), true},
		"an edited line for perl":    {typed("/p", "perl", "-e", "print 1"), typed("/p", "perl", "-e", "print 2"), true},
		"another script":             {typed("/p", "python3", "a.py"), typed("/p", "python3", "b.py"), false},
		"another program":            {typed("/p", "./a"), typed("/p", "./b"), false},
	} {
		marker := results.Marker{ID: "1", Name: test.before.Application.Name, Source: test.before.Source, Folder: test.before.Out}
		records := []*results.Record{{Task: api.Task{Identity: identity.OfStage(test.before.Application.Stage).Task(1)}}}
		if Related(test.now, marker, records) != test.related {
			t.Errorf("%s: want related = %t", name, test.related)
		}
	}
}

func TestTextIsFoundAcrossReads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program")
	for text, want := range map[string]bool{indexVariable: true, "GRIDBROKER_SITE": false} {
		if err := os.WriteFile(path, []byte(strings.Repeat("x", 32<<10-5)+text+"x"), 0o644); err != nil || mayContain(path, indexVariable) != want {
			t.Errorf("%s: want %t (%v)", text, want, err)
		}
	}
}
