package reuse

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/identity"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// Related reports whether a submission is a version of the application whose results a folder holds, however much
// it was edited. Two of these must be the same: its name, where it is read from, and a command or script. A name
// that the user gave is enough alone, and so is a command, unless the user gave the two different names.
func Related(submission api.Submission, marker results.Marker, records []*results.Record) bool {
	app := &submission.Application
	sameName, samePlace := app.Name == marker.Name, fromSamePlace(submission, marker)
	chosen, chosenBefore := isChosen(app.Name, submission.Source), isChosen(marker.Name, marker.Source)
	if sameName && (chosen || chosenBefore || samePlace) {
		return true
	}
	programs := map[string]bool{}
	for _, stage := range app.AllStages() {
		programs[identity.Program.Of(identity.OfStage(stage.Stage).Task(1))] = true
	}
	sameProgram := slices.ContainsFunc(records, func(r *results.Record) bool { return programs[identity.Program.Of(r.Task.Identity)] })
	return sameProgram && (samePlace || !chosen || !chosenBefore)
}

// isChosen is false for a name that was made from that of the file, or of the program. Without a source that is not known.
func isChosen(name string, source api.Source) bool {
	file := filepath.Base(source.File)
	return source.Command == nil && name != strings.TrimSuffix(file, filepath.Ext(file))
}

// fromSamePlace reports whether both came from one file, or ran one script from one folder.
func fromSamePlace(submission api.Submission, marker results.Marker) bool {
	same := func(now, before string) bool {
		relative, err := filepath.Rel(marker.Folder, before)
		return now != "" && (now == before || err == nil && now == filepath.Join(submission.Out, relative))
	}
	now, before := submission.Source, marker.Source
	return same(now.File, before.File) ||
		same(now.Folder, before.Folder) && path.Clean(application.ScriptOf(now.Command)) == path.Clean(application.ScriptOf(before.Command))
}
