package application

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/command"
	"github.com/gridbroker/gridbroker/internal/sweep"
	"github.com/gridbroker/gridbroker/internal/yamlfile"
)

// Loaded is an application that passes Check, with what it takes to submit it.
type Loaded struct {
	Application api.Application
	// Sources gives the local path of each input, by checksum.
	Sources map[string]string
	// Notes are lines to show the user, such as on a title left out of a sweep.
	Notes []string
}

// Load reads an application file. A deadline such as "fri 09:00" counts from now.
func Load(path string, now time.Time) (Loaded, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return Loaded{}, err
	}
	f := file{root: root, folder: filepath.Dir(path)}
	f.Application.Name = nameAfter(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if err := f.decode(now); err != nil {
		return Loaded{}, err
	}
	if key, err := checkSettings(f.Application); err != nil {
		return Loaded{}, root.Find(key).Wrap(err)
	}
	f.Notes = append(f.Notes, command.ScriptNotes(f.Application.Script, sweep.Columns(f.Application.Sweep))...)
	if err := f.loadInputs(); err != nil {
		return Loaded{}, err
	}
	return f.Loaded, nil
}

// loadInputs comes last, as only it may take long.
func (f *file) loadInputs() error {
	inputs := newCollector(f.folder)
	for _, item := range f.inputs {
		pattern, err := item.Text()
		if err != nil {
			return err
		}
		if err := inputs.add(pattern); err != nil {
			return item.Wrap(err)
		}
	}
	if err := checkProgram(f.Application.Command, inputs); err != nil {
		return f.root.Find("command").Wrap(err)
	}
	return f.root.Find("inputs").Wrap(inputs.freeze(&f.Loaded))
}

// FromCommand makes an application of a command line, with a task for each row
// of sweepFile, or a single one if that is empty. A program of the current
// folder becomes an input, as does the script that an interpreter is given.
func FromCommand(words []string, sweepFile string) (Loaded, error) {
	var loaded Loaded
	loaded.Application.Command = words
	if sweepFile != "" {
		if err := loaded.readTable(sweepFile); err != nil {
			return Loaded{}, err
		}
	}
	if err := Check(loaded.Application); err != nil {
		return Loaded{}, err
	}
	inputs := newCollector(".")
	words, err := addProgram(words, inputs)
	if err != nil {
		return Loaded{}, err
	}
	loaded.Application.Name, loaded.Application.Command = nameAfter(filepath.Base(words[0])), words
	loaded.Notes = append(loaded.Notes, unseenFiles(words, inputs)...)
	if err := inputs.freeze(&loaded); err != nil {
		return Loaded{}, err
	}
	return loaded, nil
}

// readTable reads the sweep of a command or script that is already set.
func (l *Loaded) readTable(path string) (err error) {
	stage := &l.Application.Stage
	wanted := append(command.Names(stage.Command), command.ScriptNames(stage.Script)...)
	stage.Sweep, l.Notes, err = sweep.ReadCSV(path, wanted)
	stage.Sweep.Columns = command.Respell(stage.Sweep.Columns, stage.Script)
	return err
}

// nameAfter names an application after a file, if that makes a valid name.
func nameAfter(file string) string {
	if file == "" || checkName(file) != nil {
		return "application"
	}
	return file
}
