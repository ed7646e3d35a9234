package application

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// Loaded is an application that passes Check, with what it takes to submit it.
type Loaded struct {
	Application api.Application
	// Sources gives the local path of each input, by checksum.
	Sources map[string]string
	// Source tells how to Reload it.
	Source api.Source
	// Notes are lines to show the user, such as that a sweep's title row was skipped.
	Notes []string
}

// Load reads an application file. A deadline such as "fri 09:00" counts from now.
func Load(path string, now time.Time) (Loaded, error) {
	return LoadWith(path, now, Options{})
}

// Options changes how a file is read.
type Options struct {
	// Deadline takes the place of the file's own, which may then have passed. Zero is none.
	Deadline units.Deadline
	// Memo spares reading the inputs that it knows, and learns the others.
	Memo checksum.Memo
	// Stdin has the list of commands, if that is named StdinName.
	Stdin io.Reader
	// Results are left out of the inputs, unless these name them.
	Results OwnResults
	// Here has the tasks run in the current folder, whatever workdir is written. No input is read.
	Here bool

	tables map[string]api.Sweep
}

// LoadWith is Load with options.
func LoadWith(path string, now time.Time, options Options) (Loaded, error) {
	return loadFile(path, now, options, false)
}

func loadFile(path string, now time.Time, options Options, confined bool) (Loaded, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return Loaded{}, err
	}
	loaded, err := loadDocument(root, path, now, options, confined)
	if err == nil {
		loaded.Source.File, err = filepath.Abs(path)
	}
	return loaded, err
}

// Values is an application that a program has made, and that is in no file.
type Values struct {
	// Text is what its file would hold.
	Text string `json:"text"`
	// Tables has the sweeps that Text names as it would name CSV files. They are taken exactly as they are.
	Tables map[string]api.Sweep `json:"tables"`
}

// FromValues reads an application whose paths count from the current folder.
func FromValues(values Values, now time.Time, options Options) (Loaded, error) {
	const name = "application"
	options.tables = values.Tables
	root, err := yamlfile.FromText(name, values.Text)
	if err != nil {
		return Loaded{}, err
	}
	return loadDocument(root, name, now, options, false)
}

func loadDocument(root *yamlfile.Node, path string, now time.Time, options Options, confined bool) (Loaded, error) {
	f := file{top: stageFile{node: root, scope: scope{folder: filepath.Dir(path), confined: confined, results: options.Results, here: options.Here, tables: options.tables}}, now: now}
	f.app.Name = nameAfter(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	f.app.Deadline = options.Deadline
	return f.load(options.Memo)
}

// FromCommand makes an application of a command line that was typed in the current folder, with a
// task for each row of its sweep, or a single one. A program of that folder becomes an input, as does
// the script that an interpreter is given. With a list of commands in place of the command, each of its lines is a task.
func FromCommand(line api.Source, options Options) (Loaded, error) {
	line.Folder = "."
	loaded, err := fromCommand(line, options)
	if err != nil {
		return Loaded{}, err
	}
	line.Folder, err = os.Getwd()
	if line.Sweep != "" {
		line.Sweep = locate(line.Folder, line.Sweep)
	}
	loaded.Source = line
	return loaded, err
}

// Reload reads an application again, for its inputs as they are now.
func Reload(source api.Source, now time.Time, options Options) (Loaded, error) {
	if source.Batch != nil {
		return fromBatchScript(source, source.File, now, options)
	}
	if source.File != "" {
		// Its own deadline may have passed.
		options.Deadline = units.Deadline{After: units.Seconds(units.MaxDuration)}
		return LoadWith(source.File, now, options)
	}
	return fromCommand(source, options)
}

func fromCommand(line api.Source, options Options) (Loaded, error) {
	var loaded Loaded
	outputs, err := parseOutputFlags(line.Outputs)
	if err != nil {
		return Loaded{}, err
	}
	loaded.Application.Command, loaded.Application.Outputs = line.Command, outputs
	var list commandList
	if line.Commands != "" {
		var err error
		if list, err = readCommandList(line, options.Stdin); err != nil {
			return Loaded{}, err
		}
		list.describe(&loaded.Application)
	} else {
		loaded.Application.Name = nameAfter(filepath.Base(line.Command[0]))
	}
	used := usedNames(loaded.Application.Stage, line.Folder, line.Inputs)
	if line.Sweep != "" {
		if loaded.Notes, err = readTable(&loaded.Application.Stage, line.Sweep, used); err != nil {
			return Loaded{}, err
		}
	}
	if options.Here {
		if err := workdir.Here(&loaded.Application.Stage); err != nil {
			return Loaded{}, err
		}
	}
	if err := Check(loaded.Application); err != nil {
		return Loaded{}, err
	}
	if err := checkWords(loaded.Application.Stage, used, true); err != nil {
		return Loaded{}, err
	}
	if options.Here {
		return loaded, nil
	}
	inputs := scope{folder: line.Folder, results: options.Results}.newCollector()
	own, err := findInputs(inputFlags(line.Inputs), loaded.Application.Sweep, inputs)
	if err != nil {
		return Loaded{}, err
	}
	if line.Commands != "" {
		own, loaded.Notes, err = list.addPrograms(own, inputs)
	} else if loaded.Application.Command, err = addProgram(line.Command, inputs); err == nil {
		loaded.Notes = append(loaded.Notes, unseenFiles(loaded.Application.Command, inputs)...)
	}
	if err != nil {
		return Loaded{}, err
	}
	contents := newChecksumCache(options.Memo)
	if err := freezeInputs(&loaded.Application.Stage, inputs, own, contents); err != nil {
		return Loaded{}, err
	}
	loaded.Sources = contents.sources
	return loaded, nil
}

// parseOutputFlags keeps nil, which brings back all, apart from an empty list.
func parseOutputFlags(texts []string) (patterns []string, err error) {
	patterns = slices.Clone(texts)
	for i, text := range texts {
		if patterns[i], err = parseOutput(text); err != nil {
			return nil, fmt.Errorf("--outputs: %w", err)
		}
	}
	return patterns, nil
}

func inputFlags(texts []string) (patterns []inputPattern) {
	for _, text := range texts {
		patterns = append(patterns, inputPattern{text, func(err error) error { return fmt.Errorf("--inputs: %w", err) }})
	}
	return patterns
}

// nameAfter names an application after a file, if that makes a valid name.
func nameAfter(file string) string {
	if file == "" || checkName(file) != nil {
		return "application"
	}
	return file
}
