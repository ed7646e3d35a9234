package batch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	oarPrefix            = "#OAR"
	maxParameterFileSize = 64 * units.MiB
)

// oarReader holds the directives of oarsub that only make sense together.
type oarReader struct {
	*reader
	// resourcesLine is that of the -l which gave the resources, and arrayOption the one that made it an array.
	resourcesLine int
	arrayOption   string
}

// readOAR reads directives wherever they are in the script, as oarsub does.
func (r *reader) readOAR() error {
	o := &oarReader{reader: r}
	script := r.Batch
	script.Manager, script.Append = api.BatchOAR, true
	script.Variables["OAR_PROJECT_NAME"] = "default"
	table := o.options()
	for i, text := range r.lines {
		if !oarLine().MatchString(text) {
			r.noteIfNearDirective(i+1, oarPrefix)
			continue
		}
		words, err := splitWords(text[len(oarPrefix):], i+1)
		if err != nil {
			return r.errorf(i+1, "%w", err)
		}
		if err := r.applyAll(table, joinValues(words)); err != nil {
			return err
		}
	}
	stem := "OAR.%jobid%"
	if script.JobName != "" {
		stem = "OAR.%jobname%.%jobid%"
	}
	script.Stdout, script.Stderr = cmp.Or(script.Stdout, stem+".stdout"), cmp.Or(script.Stderr, stem+".stderr")
	if len(command.Interpreter(r.Script)) == 0 {
		// OAR leaves such a script to the user's shell.
		r.Script = "#!/bin/bash\n" + r.Script
	}
	return nil
}

// joinValues makes one word of all up to the next option, since oarsub takes the rest of
// a line for the value. Quotes inside it stay, as they belong to a property's SQL.
func joinValues(words []word) (joined []word) {
	for len(words) > 0 {
		end := 1
		for end < len(words) && !strings.HasPrefix(words[end].raw, "-") {
			end++
		}
		name, value := words[0], words[1:end]
		joined, words = append(joined, name), words[end:]
		var typed []string
		for _, w := range value {
			typed = append(typed, w.raw)
		}
		if len(value) == 1 && strings.ContainsAny(typed[0][:1], `"'`) {
			joined = append(joined, value[0])
		} else if len(value) > 0 {
			joined = append(joined, word{text: strings.Join(typed, " "), line: name.line})
		}
	}
	return joined
}

// options is the table of the options of oarsub 2.5.
func (o *oarReader) options() options {
	var (
		script = o.Batch

		printing = o.noEffect(onlyForTheCommand)
		keys     = o.noEffect("the job has no key of its own; oarsh reaches its nodes without one")
		noStage  = refuse("use --inputs to send files with the job")
		noScript = refuse("oarsub would not run the script with it; remove it")
	)
	return options{
		// Honoured.
		{"array", "", valued, o.readArray},
		{"array-param-file", "", valued, o.readParameterFile},
		{"directory", "d", valued, o.setFolder},
		{"name", "n", valued, parseInto(&script.JobName, asTyped)},
		{"property", "p", valued, o.readProperty},
		{"queue", "q", valued, o.readQueue},
		{"resource", "l", valued, o.readResources},
		{"scanscript", "S", flag, func(directive) error { return nil }},
		{"stderr", "E", valued, func(d directive) error { return o.setFile(&script.Stderr, d) }},
		{"stdout", "O", valued, func(d directive) error { return o.setFile(&script.Stdout, d) }},
		{"type", "t", valued, o.readType},

		// Named as having no effect.
		{"checkpoint", "", valued, o.noEffect(noSignal)},
		{"dumper", "D", flag, printing},
		{"export-job-key-to-file", "e", valued, keys},
		{"import-job-key-from-file", "i", valued, keys},
		{"import-job-key-inline-priv", "", valued, func(d directive) error { return keys(directive{name: d.name, line: d.line}) }},
		{"json", "J", flag, printing},
		{"notify", "", valued, o.noEffect(noMail)},
		{"project", "", valued, o.onlySets("OAR_PROJECT_NAME", gridChoosesAccount)},
		{"signal", "", valued, o.noEffect(noSignal)},
		{"use-job-key", "k", flag, keys},
		{"xml", "X", flag, printing},
		{"yaml", "Y", flag, printing},

		// Refused.
		{"anterior", "a", valued, refuse(noDependencies)},
		{"connect", "C", valued, noScript},
		{"help", "h", flag, noScript},
		{"hold", "", flag, refuse(noHold)},
		{"interactive", "I", flag, refuse("for a shell on a node, use `gridbroker shell`")},
		{"reservation", "r", valued, refuse("no exact start can be booked; remove it, or use an application file with not_before")},
		{"resubmit", "", valued, noScript},
		{"stagein", "s", valued, noStage},
		{"stagein-md5sum", "", valued, noStage},
		{"version", "V", flag, noScript},
	}
}

func (o *oarReader) readQueue(d directive) error {
	if d.value == string(market.BestEffort) {
		return o.readType(d)
	}
	return o.noEffect(gridChoosesQueue)(d)
}

func (o *oarReader) readType(d directive) error {
	switch kind, _, _ := strings.Cut(d.value, "="); kind {
	case string(market.BestEffort):
		o.Class = market.BestEffort
		return nil
	case "idempotent":
		return o.noEffect("a task that is preempted runs again anyway, and one that exits with 99 fails")(d)
	case "deploy", "cosystem", "container", "inner", "noop", "destructive":
		return errors.New("a job of this type does not simply run its script on its nodes; submit it with oarsub")
	}
	return o.noEffect("the grid file sets the types of each site's jobs")(d)
}

var (
	conjunction = lazy.Regexp(`(?i)\s+and\s+`)
	equality    = lazy.Regexp(`^\(?\s*([\w.-]+)\s*(?:=\s*['"]?([\w.-]+)['"]?)?\s*\)?$`)
)

// readProperty makes the label grisou of cluster='grisou', and gpu of gpu='YES'.
func (o *oarReader) readProperty(d directive) error {
	var labels []string
	for _, term := range conjunction().Split(d.value, -1) {
		switch match := equality().FindStringSubmatch(term); {
		case match == nil || strings.EqualFold(match[2], "NO"):
			return errors.New("properties become labels that a cluster must all have, so only terms like cluster='grisou' can be read, with AND between; give the clusters that will do one label, and name that")
		case match[2] == "" || strings.EqualFold(match[2], "YES"):
			labels = append(labels, match[1])
		default:
			labels = append(labels, match[2])
		}
	}
	return o.requireLabels(d, labels)
}

func (o *oarReader) makeArray(option string, tasks api.Sweep) error {
	if o.arrayOption != "" && o.arrayOption != option {
		return errors.New("--array and --array-param-file exclude each other; keep one")
	}
	o.arrayOption, o.Sweep = option, tasks
	return nil
}

func (o *oarReader) readArray(d directive) error {
	count, err := parseCount(d.value)
	if err != nil {
		return err
	}
	return o.makeArray("array", api.Sweep{Product: []api.Axis{{Name: api.ArrayIndex, Range: &api.Range{From: 1, Step: 1, Count: count}}}})
}

// readParameterFile makes a task of each line. As in OAR, a # starts a comment even in quotes.
func (o *oarReader) readParameterFile(d directive) error {
	path := homedir.Expand(d.value)
	if o.by.Confined && !filepath.IsLocal(path) {
		return fmt.Errorf("%.80q is not among the files that were uploaded; give a path inside their folder", d.value)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.by.Folder, path)
	}
	text, err := textfile.Read(path, maxParameterFileSize)
	if err != nil {
		return err
	}
	var rows api.TableBuilder
	for row := range strings.Lines(withLineFeeds(text)) {
		row, _, _ = strings.Cut(row, "#")
		if row = strings.TrimSpace(row); row == "" {
			continue
		}
		if rows.Len() == maxCount {
			return fmt.Errorf("it has more than the limit of %d lines", maxCount)
		}
		rows.Add(strconv.Itoa(rows.Len()+1), row)
		rows.EndRow()
	}
	if rows.Len() == 0 {
		return errors.New("the file has no line of parameters")
	}
	return o.makeArray("array-param-file", api.Sweep{Columns: []string{api.ArrayIndex, api.ArrayArguments}, Table: rows.Table()})
}
