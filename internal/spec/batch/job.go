package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/sites"
)

// Submitter is what sbatch and oarsub take from whoever calls them.
type Submitter struct {
	// Folder is the current one.
	Folder      string
	Environment []string
	Now         time.Time
	// Confined is for a script of somebody else's, whose directives may read no file outside Folder.
	Confined bool
}

// Job is what a script asks for. Its application has no inputs, no workdir and no job id yet.
type Job struct {
	api.Application
	// Folder is the one that a directive names for the job to run in, if any.
	Folder string
	// FolderLine is the line of that directive.
	FolderLine int
	// Notes name, with their lines, the directives that have no effect or another than under the manager.
	Notes []string
}

var (
	slurmLine = lazy.Regexp(`(?m)^#SBATCH`)
	oarLine   = lazy.Regexp(`(?m)^#OAR\s`)
	// leadingDirective also finds one that is mistyped, or for another manager, if only comments come before it.
	leadingDirective = lazy.Regexp(`^(?:\s*#.*\n)*\s*#\s*(?i:SBATCH|OAR|PBS|BSUB)\s+-`)
	submits          = lazy.Regexp(`(?m)^[^#\n]*\b(sbatch|oarsub)\s`)
)

// IsScript tells a batch script from an application file. As for sbatch, a script needs no directive.
func IsScript(path, text string) bool {
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	text = withLineFeeds(text)
	return strings.HasPrefix(strings.TrimSpace(text), "#!") || HasDirectives(text)
}

// HasDirectives tells a script that was written for a batch manager from any other.
func HasDirectives(text string) bool {
	return slurmLine().MatchString(text) || oarLine().MatchString(text) || leadingDirective().MatchString(text)
}

// withLineFeeds mends a text whose lines all end in CR. In any other, a CR may be data.
func withLineFeeds(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

// Parse reads the text of a script, as textfile.Read gives it. Errors start with the path and the line.
func Parse(path, text string, by Submitter) (Job, error) {
	text = withLineFeeds(text)
	r := &reader{path: path, by: by, lines: strings.Split(text, "\n")}
	r.Script, r.Batch = text, &api.BatchScript{Variables: map[string]string{}}
	read := r.readSlurm
	if oarLine().MatchString(text) && !slurmLine().MatchString(text) {
		read = r.readOAR
	}
	if err := read(); err != nil {
		return Job{}, err
	}
	if found := submits().FindStringSubmatchIndex(text); found != nil {
		r.note(textfile.LineOf(text, found[2]), "jobs that the script submits with %s are outside the quote and the budget", text[found[2]:found[3]])
	}
	r.Name = r.Batch.JobName
	r.Notes = append(r.sortedNotes(), r.Notes...)
	return r.Job, nil
}

// reader holds the state of reading one script.
type reader struct {
	Job
	path  string
	lines []string
	by    Submitter
	notes []note
}

type note struct {
	line int
	text string
}

func (r *reader) note(line int, format string, args ...any) {
	r.notes = append(r.notes, note{line, fmt.Sprintf(format, args...)})
}

func (r *reader) sortedNotes() (notes []string) {
	const most = 50
	slices.SortStableFunc(r.notes, func(a, b note) int { return cmp.Compare(a.line, b.line) })
	for _, n := range r.notes[:min(len(r.notes), most)] {
		notes = append(notes, fmt.Sprintf("%s:%d: %s", r.path, n.line, n.text))
	}
	if len(r.notes) > most {
		notes = append(notes, fmt.Sprintf("%s: and %d more like these", r.path, len(r.notes)-most))
	}
	return notes
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return textfile.Errorf(r.path, line, format, args...)
}

var nearDirective = lazy.Regexp(`^[\s\x{a0}]*#[\s\x{a0}!]*(?i:(SBATCH|SBTACH|SBACTH|SBATH|SABTCH|BATCH|OAR))[\s\x{a0}:]*[-–—]`)

// noteIfNearDirective tells of a comment that may be meant as a directive. With ##, it is surely switched off.
func (r *reader) noteIfNearDirective(line int, prefix string) {
	if text := r.lines[line-1]; nearDirective().MatchString(text) {
		r.note(line, "%.80q has no effect: only a line that starts with exactly %s is a directive", strings.TrimSpace(text), prefix)
	}
}

// setFile takes the name of a file or a folder.
func (r *reader) setFile(target *string, d directive) error {
	if strings.HasPrefix(d.value, "~") || strings.Contains(filepath.Dir(d.value), "$") || target == &r.Folder && strings.Contains(d.value, "$") {
		return fmt.Errorf("no shell reads a directive, so %.80q would not be expanded; write the path in full", d.value)
	}
	if strings.Contains(d.value, "$") {
		r.note(d.line, "no shell reads a directive, so the $ stays in the name %.80q", d.value)
	}
	*target = d.value
	return nil
}

func (r *reader) setFolder(d directive) error {
	r.FolderLine = d.line
	return r.setFile(&r.Folder, d)
}

// requireLabels keeps the job to the clusters that have what a directive asks of nodes.
func (r *reader) requireLabels(d directive, names []string) error {
	var labels []string
	for _, name := range names {
		label, err := sites.ParseLabel(name)
		if err != nil {
			return err
		}
		labels = append(labels, label)
	}
	r.Labels = append(r.Labels, labels...)
	r.note(d.line, "%s keeps the job to the clusters with labels: [%s] in the grid file", d, strings.Join(labels, ", "))
	return sites.CheckLabels(r.Labels)
}
