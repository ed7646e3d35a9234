package oar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/sites"
)

func TestSubmitArgsArePassedOnOrRefusedInEverySpelling(t *testing.T) {
	for args, want := range map[string]string{
		"--project -p -k --notify=mail:a --checkpoint 60 --site-option": "[]",
		"-texotic --TY idempotent -kt inner=7 --t=besteffort":           "[exotic idempotent inner besteffort]",
		"-q long":           "cannot have -q: give it as the cluster's queue",
		"-kqlong":           "cannot have -q",
		"--que=long":        "cannot have --que: give it as the cluster's queue",
		"--QUEUE long":      "cannot have --QUEUE",
		"--q long":          "cannot have --q",
		"--prop gpu>0":      "give it as the cluster's properties",
		"--p gpu>0":         "give it as the cluster's properties",
		"--reso /host=1":    "pick nodes with the cluster's properties",
		"-Jl /host=1":       "cannot have -l",
		"--array-p file":    "one plain job",
		"--help":            "no job would run",
		"-t deploy=standby": "cannot have the type deploy",
		"--type=noop":       "cannot have the type noop",
		"--project":         "--project has no value",
		"-- x":              "cannot have --",
	} {
		types, err := jobTypes(strings.Fields(args))
		if got := fmt.Sprint(types); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", args, got, err, want)
		}
	}
}

func TestBestEffortCannotOverrideAQueue(t *testing.T) {
	for queue, accepted := range map[string]bool{"": true, "besteffort": true, "long": false} {
		_, err := New(sites.Site{SubmitArgs: []string{"-t", "besteffort"}, Clusters: []sites.Cluster{{Queue: queue}}})
		if (err == nil) != accepted {
			t.Errorf("with the queue %q: %v", queue, err)
		}
	}
}
