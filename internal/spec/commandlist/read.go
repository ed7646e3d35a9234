package commandlist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// MaxSize bounds a list, and maxCommandSize one command, which must fit in a variable.
	MaxSize        = 32 * units.MiB
	maxCommandSize = 64 * units.KiB
	maxCommands    = 1_000_000
)

// Command is one task of a list.
type Command struct {
	// Line is the number of the line that it starts on.
	Line int
	// Text is as it was typed, but on one line.
	Text string
}

// Programs gives the words of each program that it starts, without the variables that are set before them.
// They are found anew, because they take many times the memory of the text.
func (c Command) Programs() [][]string {
	var s scanner
	s.scan(c.Text)
	return s.programs()
}

func (s *scanner) programs() (programs [][]string) {
	isWord := func(word string) bool { return !strings.Contains(word, "=") || !assignment().MatchString(word) }
	for _, words := range s.commands {
		if start := slices.IndexFunc(words, isWord); start >= 0 {
			programs = append(programs, words[start:])
		}
	}
	return programs
}

// lines is a cursor over a text. The empty text after a last line end is a line too.
type lines struct {
	rest  string
	taken int
	ended bool
}

func (l *lines) next() (line string) {
	line, rest, found := strings.Cut(l.rest, "\n")
	l.rest, l.taken, l.ended = rest, l.taken+1, !found
	return line
}

// surelyEnded counts the lines that end a command whatever their quotes are, which is much faster than reading them.
func surelyEnded(text string) (count int) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.TrimLeft(line, "\ufeff"))
		mayGoOn := line == "" || strings.IndexByte(`\|&`, line[len(line)-1]) >= 0 || strings.Contains(line, "#") && strings.ContainsAny(line, "|&")
		if !mayGoOn && line[0] != '#' && line != "wait" {
			count++
		}
	}
	return count
}

var (
	directive  = lazy.Regexp(`^#(SBATCH|OAR)\s+-`)
	assignment = lazy.Regexp(`^[A-Za-z_]\w*=`)
	// setsUp matches the commands that only change their own shell.
	setsUp = lazy.Regexp(`^((cd|pushd|export|unset|set|ulimit|umask|alias|ml)( |$)|module (load|add|purge|use)\b|(conda|mamba|micromamba|spack) (activate|load)\b|(source|\.) \S*(activate|rc|profile|env\S*)( |$))`)
)

// Parse reads the text of a list. name is that of its file, for errors.
func Parse(name, text string) (commands []Command, _ error) {
	list := lines{rest: strings.ReplaceAll(strings.TrimSuffix(text, "\x1a"), "\r", "\n")}
	tooMany := fmt.Errorf("%s has more than the limit of 1,000,000 commands; split it", name)
	if surelyEnded(list.rest) > maxCommands {
		return nil, tooMany
	}
	waitLine := 0
	for !list.ended {
		command := Command{Line: list.taken + 1}
		taken, err := command.read(&list)
		switch {
		case err != nil:
			return nil, textfile.Errorf(name, command.Line+taken-1, "%w", err)
		case command.Text == "":
		case command.Text == "wait":
			waitLine = command.Line
		case waitLine > 0:
			return nil, textfile.Errorf(name, waitLine, "the lines run in any order, so none can wait for those above; remove it, or write an application with stages")
		case len(commands) == maxCommands:
			return nil, tooMany
		default:
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 {
		return nil, fmt.Errorf("%s has no command, so there would be no task; write one on each line", name)
	}
	return commands, nil
}

// read takes the first line, and those that continue it. It gives their number, or that of the one at fault.
func (c *Command) read(list *lines) (taken int, _ error) {
	var s scanner
	for !list.ended {
		line := strings.TrimLeft(list.next(), "\ufeff") // Files that were joined have one each.
		trimmed := strings.Trim(line, " \t")
		taken++
		if !s.inWord {
			line = strings.TrimLeft(line, " \t")
		}
		switch isEmpty := strings.TrimSpace(line) == "" || trimmed[0] == '#'; {
		case isEmpty && directive().MatchString(trimmed):
			return taken, errors.New("this is a batch script, not a list of commands; run it without --commands")
		case isEmpty && taken == 1:
			return taken, nil
		case isEmpty:
			return taken - 1, errGoesOn
		case units.Bytes(len(c.Text)+len(line)) > maxCommandSize:
			return taken, fmt.Errorf("the command is longer than the limit of %s; put it in a script, and name that", maxCommandSize)
		}
		code, continued := s.scan(line)
		code = strings.TrimRight(code, " \t")
		switch {
		case continued:
			c.Text += line[:len(line)-1]
		case len(s.open) > 0:
			return taken, fmt.Errorf(`a closing %s is missing; a command ends with its line, unless that ends with \`, strings.Replace(string(s.inside()), "$", "'", 1))
		case strings.HasSuffix(line, " ") && (len(code)-len(strings.TrimRight(code, `\`)))%2 == 1:
			return taken, errors.New(`there is a space after the last \, so the command would not go on in the next line; remove the space`)
		case slices.Contains([]string{"|", "|&", "&&", "||"}, s.operator):
			c.Text += code + " "
		case s.operator == "&":
			// The tasks run side by side anyway, and in the background its exit code would be lost.
			c.Text = strings.Trim(c.Text+strings.TrimSuffix(code, "&"), " \t")
			return taken, c.check(&s)
		default:
			c.Text = strings.Trim(c.Text+line, " \t")
			return taken, c.check(&s)
		}
	}
	return taken, errGoesOn
}

var errGoesOn = errors.New(`the command goes on, but not in the next line; finish it there, or remove the last \, | or &&`)

// check refuses a command that makes sense only with other lines.
func (c *Command) check(s *scanner) error {
	const alone = "each line runs alone, in a shell of its own"
	switch programs := s.programs(); {
	case s.foreign != 0:
		return fmt.Errorf("it has the character %#U, as word processors write; the shell needs a plain quote or space", s.foreign)
	case s.hereDocument:
		return errors.New(alone + ", so << cannot read the next lines; put them in a file")
	case len(s.commands) == 0:
		return nil
	case slices.Contains([]string{"do", "done", "then", "else", "elif", "fi", "esac", "}"}, s.commands[0][0]):
		return fmt.Errorf("%s, so %q cannot belong to the lines above; write a loop or a condition on one line, or have the loop print the commands", alone, s.commands[0][0])
	case !s.joined && (len(programs) == 0 || setsUp().MatchString(strings.Join(programs[0], " "))):
		return fmt.Errorf("%s, so %.40q would do nothing for the others; put it before each command, with &&", alone, c.Text)
	}
	return nil
}
