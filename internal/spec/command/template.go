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
	// slot is the position of a parameter, or one of the two below.
	slot int
}

const (
	noSlot    = -1
	indexSlot = -2
)

// Compile binds each {{name}} in words to one of the parameters, or to Index.
// Four opening braces stand for a literal {{.
func Compile(words, parameters []string) (Template, error) {
	var template Template
	slots := slotsByName(parameters)
	for _, word := range words {
		texts, names, err := cut(word)
		if err != nil {
			return Template{}, err
		}
		pieces := make([]piece, 0, len(texts))
		for i, name := range names {
			slot, err := bind(name, slots, parameters)
			if err != nil {
				return Template{}, err
			}
			pieces = append(pieces, piece{texts[i], slot})
		}
		template.words = append(template.words, append(pieces, piece{texts[len(names)], noSlot}))
	}
	return template, nil
}

func bind(name string, slots map[string]int, parameters []string) (slot int, err error) {
	slot, known := slots[spelling.Fold(name)]
	switch isIndex := spelling.Fold(name) == Index; {
	case isIndex && known && spelling.Fold(parameters[slot]) == Index:
		return 0, errors.New("{{index}} could be the task's number or the parameter of that name; write {{param.index}} for the parameter, or read the number from $GRIDBROKER_TASK in a script")
	case isIndex:
		return indexSlot, nil
	case !known:
		return 0, unknownName(name, parameters)
	}
	return slot, nil
}

// Expand gives the words of one task, whose values are in the order of the
// parameters. What a value holds is never expanded.
func (t Template) Expand(index int, values []string) []string {
	words := make([]string, len(t.words))
	for i, pieces := range t.words {
		var word strings.Builder
		for _, piece := range pieces {
			word.WriteString(piece.text)
			if piece.slot == indexSlot {
				word.WriteString(strconv.Itoa(index))
			} else if piece.slot != noSlot {
				word.WriteString(values[piece.slot])
			}
		}
		words[i] = word.String()
	}
	return words
}

// Varies reports whether the words hold the index, or one of the first so many parameters.
func (t Template) Varies(parameters int) bool {
	return slices.ContainsFunc(slices.Concat(t.words...), func(p piece) bool { return p.slot != noSlot && p.slot < parameters })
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

// Lacks lists the names that none of the parameters answers to.
func Lacks(parameters, names []string) []string {
	slots := slotsByName(parameters)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := slots[spelling.Fold(name)]
		return known
	})
}

// slotsByName knows a parameter by its folded name and by that of its
// variable, so that {{max_iter}} finds "Max iter".
func slotsByName(parameters []string) map[string]int {
	slots := make(map[string]int, len(parameters))
	for slot, parameter := range parameters {
		slots[parameterPrefix+spelling.Fold(parameter)] = slot
	}
	for _, variable := range variables(parameters) {
		slots[variable.name] = variable.slot
	}
	for slot, parameter := range parameters {
		slots[spelling.Fold(parameter)] = slot
	}
	return slots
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
