package application

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/commandlist"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// A list of commands is a table with one column, and a script that runs its value. So a line is what
// identifies its task, in the results and for reuse.

const (
	// StdinName stands for stdin in place of a list's file.
	StdinName  = "-"
	listColumn = "command"
	// The space keeps a line from being taken for an option. The sh of a container may not know "eval --".
	listScript = `eval " $PARAM_` + listColumn + `"`
)

// ListedCommands gives the lines of a stage that is a list of commands, and nothing for any other.
func ListedCommands(stage api.Stage) (lines []string) {
	if stage.Script == listScript && slices.Equal(stage.Sweep.Columns, []string{listColumn}) {
		for _, row := range sweep.Rows(stage.Sweep) {
			lines = append(lines, row...)
		}
	}
	return lines
}

// commandList is a list that has been read.
type commandList struct {
	// name is that of its file, for errors.
	name     string
	commands []commandlist.Command
}

func readCommandList(source api.Source, stdin io.Reader) (list commandList, err error) {
	var text string
	switch {
	case source.Commands != StdinName:
		list.name = locate(source.Folder, source.Commands)
		text, err = textfile.Read(list.name, commandlist.MaxSize)
	case stdin == nil:
		return list, errors.New("the commands came from stdin, so they cannot be read again; run the list again with the same --out")
	default:
		list.name = "stdin"
		text, err = textfile.ReadFrom(stdin, list.name, commandlist.MaxSize)
	}
	if err == nil {
		list.commands, err = commandlist.Parse(list.name, text)
	}
	return list, err
}

// describe gives an application its name, and a task for each command.
func (l commandList) describe(app *api.Application) {
	app.Name = nameAfter(strings.TrimSuffix(filepath.Base(l.name), filepath.Ext(l.name)))
	var rows api.TableBuilder
	for _, command := range l.commands {
		rows.Add(command.Text)
		rows.EndRow()
	}
	app.Script, app.Sweep = listScript, api.Sweep{Columns: []string{listColumn}, Table: rows.Table()}
}

// addPrograms gives each task the programs of this folder that its line starts, so that a new or changed
// program runs only its own lines again. It warns of the first few other files that the lines name.
func (l commandList) addPrograms(own []*collector, common *collector) (_ []*collector, notes []string, _ error) {
	const mostNotes, linesNoted = 3, 1000
	// Past the limit on a task's own inputs, all tasks get all the programs.
	shared, anyOwn := len(l.commands) > maxInputs/2, len(own) > 0
	for !shared && len(own) < len(l.commands) {
		own = append(own, common.newCollector())
	}
	for i, command := range l.commands {
		inputs := common
		if !shared {
			inputs = own[i]
		}
		for _, words := range command.Programs() {
			if words[0] == "cd" {
				break // The paths after it count from another folder.
			}
			if err := addListedProgram(words, inputs); err != nil {
				return nil, nil, textfile.Errorf(l.name, command.Line, "%w", err)
			}
			if i >= linesNoted {
				continue
			}
			for _, note := range unseenFiles(words, inputs) {
				if len(notes) < mostNotes && !slices.Contains(notes, note) && slices.Contains(unseenFiles(words, common), note) {
					notes = append(notes, note)
				}
			}
		}
		if !shared {
			inputs.leaveOut(common)
			anyOwn = anyOwn || len(inputs.found) > 0
		}
	}
	if !anyOwn {
		own = nil
	}
	return own, notes, nil
}

func addListedProgram(words []string, inputs *collector) error {
	found, err := addProgram(words, inputs)
	for i := 0; err == nil && i < len(words); i++ {
		if found[i] != words[i] {
			return fmt.Errorf("tasks run in a fresh folder, where %s will not be; give its absolute path, or pass --here", words[i])
		}
	}
	return err
}
