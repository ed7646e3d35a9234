package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// Index is the built-in name of a task's number.
const Index = "index"

// parameterPrefix marks a name as a parameter's, as {{param.index}} needs.
const parameterPrefix = "param."

// Template is a command whose {{names}} are bound to parameters.
type Template struct {
	words [][]piece
}

// A piece of a word is some text, and then what is put after it.
type piece struct {
	text string
	// position is the place of a parameter among a task's values, or one of the two constants below.
	position int
}

const (
	noParameter   = -1
	indexPosition = -2
)

// Compile binds each {{name}} in words to one of the parameters, or to Index.
// Four opening braces stand for a literal {{.
func Compile(words, parameters []string) (Template, error) {
	var template Template
	positions := positionsByName(parameters)
	for _, word := range words {
		texts, names, err := cut(word)
		if err != nil {
			return Template{}, err
		}
		pieces := make([]piece, 0, len(texts))
		for i, name := range names {
			position, err := bind(name, positions, parameters)
			if err != nil {
				return Template{}, err
			}
			pieces = append(pieces, piece{texts[i], position})
		}
		template.words = append(template.words, append(pieces, piece{texts[len(names)], noParameter}))
	}
	return template, nil
}

func bind(name string, positions map[string]int, parameters []string) (position int, err error) {
	position, known := positions[spelling.Fold(name)]
	switch isIndex := spelling.Fold(name) == Index; {
	case isIndex && known && spelling.Fold(parameters[position]) == Index:
		return 0, errors.New("{{index}} could be the task's number or the parameter of that name; write {{param.index}} for the parameter, or read the number from $GRIDBROKER_TASK in a script")
	case isIndex:
		return indexPosition, nil
	case !known:
		return 0, unknownName(name, parameters)
	}
	return position, nil
}

// Expand gives the words of one task, whose values are in the order of the
// parameters. What a value holds is never expanded.
func (t Template) Expand(index int, values []string) []string {
	words := make([]string, len(t.words))
	for i, pieces := range t.words {
		var word strings.Builder
		for _, piece := range pieces {
			word.WriteString(piece.text)
			if piece.position == indexPosition {
				word.WriteString(strconv.Itoa(index))
			} else if piece.position != noParameter {
				word.WriteString(values[piece.position])
			}
		}
		words[i] = word.String()
	}
	return words
}

// Varies reports whether the words use the task's index, or a parameter whose position is below the given count.
func (t Template) Varies(parameters int) bool {
	return slices.ContainsFunc(slices.Concat(t.words...), func(p piece) bool { return p.position != noParameter && p.position < parameters })
}

// A comma and a backslash go in brackets, since the glob library does not always undo their escapes.
var patternEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, ",", "[,]", `\`, `[\\]`)

// ExpandPatterns is Expand for patterns of files, in which a value matches only itself.
func (t Template) ExpandPatterns(index int, values []string) []string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = patternEscaper.Replace(value)
	}
	return t.Expand(index, literals)
}

// Names lists the parameters that words ask for, leaving out Index.
func Names(words []string) []string {
	var all []string
	for _, word := range words {
		_, names, _ := cut(word) // Compile reports a malformed word
		all = append(all, names...)
	}
	return slices.DeleteFunc(all, func(name string) bool { return spelling.Fold(name) == Index })
}

// UsesIndex reports whether some word asks for Index.
func UsesIndex(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		_, names, _ := cut(word)
		return slices.ContainsFunc(names, func(name string) bool { return spelling.Fold(name) == Index })
	})
}

// UnknownNames lists the names that match none of the parameters.
func UnknownNames(parameters, names []string) []string {
	positions := positionsByName(parameters)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := positions[spelling.Fold(name)]
		return known
	})
}

// positionsByName maps each parameter's folded name, and the name of its variable, to its position. So
// {{max_iter}} finds "Max iter".
func positionsByName(parameters []string) map[string]int {
	positions := make(map[string]int, len(parameters))
	for position, parameter := range parameters {
		positions[parameterPrefix+spelling.Fold(parameter)] = position
	}
	for _, variable := range variables(parameters) {
		positions[variable.name] = variable.position
	}
	for position, parameter := range parameters {
		positions[spelling.Fold(parameter)] = position
	}
	return positions
}

func unknownName(name string, parameters []string) error {
	known := append(slices.Clone(parameters), Index)
	advice := spelling.Suggest(name, known, "{{%s}}")
	if _, near := spelling.Nearest(name, known); !near {
		if len(parameters) == 0 {
			advice = "add a sweep that has it"
		}
		advice += ", or write {{{{ for a literal {{"
	}
	return fmt.Errorf("{{%s}} is not a parameter; %s", spelling.Tidy(name), advice)
}

// cut separates the names in a word from the texts before, between and after them.
func cut(word string) (texts, names []string, err error) {
	var text strings.Builder
	for rest := word; ; {
		start := strings.IndexByte(rest, '{')
		if start < 0 {
			return append(texts, text.String()+rest), names, nil
		}
		length, literal, opensName := braceRun(rest[start:])
		text.WriteString(rest[:start+literal])
		rest = rest[start+length:]
		if !opensName {
			continue
		}
		name, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return nil, nil, fmt.Errorf("%q has {{ without }}; close it, or write {{{{ for a literal {{", word)
		}
		texts, names, rest = append(texts, text.String()), append(names, name), after
		text.Reset()
	}
}

// braceRun reads the opening braces that start text. Each four are a literal
// pair, an odd one is itself, and a pair left over opens a name.
func braceRun(text string) (length, literal int, opensName bool) {
	length = len(text) - len(strings.TrimLeft(text, "{"))
	return length, length/4*2 + length%2, length%4 >= 2
}
