package core

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestALeaseFindsOnlyTheUploadsOfItsOwnTasks(t *testing.T) {
	file := func(name string) api.Input { return api.Input{Path: name, Checksum: name} }
	spec := &api.Stage{Inputs: []api.Input{file("common")}, TaskInputs: [][]api.Input{{file("first"), file("both")}, {file("both"), file("second")}}}
	l := &lease{stage: &stage{taskQueue: &taskQueue{spec: spec}}}
	l.Assignments = []Assignment{{Task: 2}}
	for name, want := range map[string]bool{"common": true, "both": true, "second": true, "first": false, "other": false} {
		if path, found := l.findUpload(name); found != want || found && path != name {
			t.Errorf("%s: got %q, %v", name, path, found)
		}
	}
}
