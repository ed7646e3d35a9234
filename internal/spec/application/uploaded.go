package application

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/batch"
)

// LoadUploaded reads an application file or a batch script of somebody else's. It may name nothing outside its
// folder, which must hold no link. The same files and the same now give the same application.
func LoadUploaded(path string, now time.Time, options Options) (Loaded, error) {
	if IsBatchScript(path) {
		return loadUploadedScript(path, now)
	}
	return loadFile(path, now, options, true)
}

// loadUploadedScript makes all that lies beside a batch script its inputs. The script gets none of this process's variables.
func loadUploadedScript(path string, now time.Time) (Loaded, error) {
	folder := filepath.Dir(path)
	job, err := readBatchScript(path, batch.Submitter{Folder: folder, Now: now, Confined: true})
	if err != nil {
		return Loaded{}, err
	}
	if filepath.Clean(job.Folder) != "." {
		return Loaded{}, textfile.Errorf(path, job.FolderLine, "each task of an uploaded script runs in a fresh folder with the uploaded files, and not in %.80q; remove this line", job.Folder)
	}
	loaded := Loaded{Application: job.Application, Notes: job.Notes}
	loaded.Application.Batch.JobID = firstJobID + now.UnixMicro()%jobIDs
	entries, err := os.ReadDir(folder)
	if err != nil {
		return Loaded{}, err
	}
	inputs := scope{folder: folder, confined: true}.newCollector()
	for _, entry := range entries {
		if name := entry.Name(); name != filepath.Base(path) {
			if err := inputs.walk(filepath.Join(folder, name), name, nil); err != nil {
				return Loaded{}, err
			}
		}
	}
	contents := newChecksumCache(nil)
	if loaded.Application.Inputs, err = inputs.freeze(contents); err != nil {
		return Loaded{}, err
	}
	loaded.Sources = contents.sources
	if err := Check(loaded.Application); err != nil {
		return Loaded{}, textfile.PathError(path, err)
	}
	return loaded, nil
}

// programKey finds a key that an application file has, and a grid's or another tool's file has not.
var programKey = lazy.Regexp(`(?m)(^|[{,]\s*|^\s+")"?(command|script|stages)"?\s*:`)

// Candidates gives the files of a folder that may be its application: those that look like an application file or
// have a manager's directives. If none does, a mistake may hide it, so it gives the YAML files, or else the scripts.
func Candidates(folder string, names []string) []string {
	var likely, documents, scripts []string
	for _, name := range names {
		text, err := textfile.Start(filepath.Join(folder, name), maxProgramSize)
		extension := strings.ToLower(filepath.Ext(name))
		document := extension == ".yaml" || extension == ".yml"
		switch script := batch.IsScript(name, text); {
		case err != nil || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.HasPrefix(part, ".") }):
		case script && batch.HasDirectives(text) && !strings.EqualFold(extension, ".md"), (document || extension == ".json") && programKey().MatchString(text):
			likely = append(likely, name)
		case document:
			documents = append(documents, name)
		case script:
			scripts = append(scripts, name)
		}
	}
	for _, found := range [][]string{likely, documents} {
		if len(found) > 0 {
			return found
		}
	}
	return scripts
}
