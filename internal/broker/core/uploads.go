package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// uploadUse says which tasks of a stage get a file that its user has uploaded.
type uploadUse struct {
	// path is where the first of them finds it.
	path  string
	all   bool
	tasks taskset.Set
}

// indexUploads gives the use of each of a stage's uploaded files, by checksum.
func indexUploads(spec *api.Stage) map[string]uploadUse {
	uses := map[string]uploadUse{}
	for _, input := range slices.Concat(spec.Container.Files(), spec.Inputs) {
		uses[input.Checksum] = uploadUse{path: input.Path, all: true}
	}
	for i, own := range spec.TaskInputs {
		for _, input := range own {
			use, known := uses[input.Checksum]
			if !known {
				use.path = input.Path
			}
			use.tasks.Add(i + 1)
			uses[input.Checksum] = use
		}
	}
	return uses
}

// findUpload gives the path of an uploaded file, if a task of the lease gets it. A site asks once for each file.
func (l *lease) findUpload(checksum string) (path string, found bool) {
	if l.stage.uploads == nil {
		l.stage.uploads = indexUploads(l.stage.spec)
	}
	use, known := l.stage.uploads[checksum]
	found = use.all
	for i := 0; known && !found && i < len(l.Assignments); i++ {
		found = use.tasks.Has(l.Assignments[i].Task)
	}
	return use.path, found
}
