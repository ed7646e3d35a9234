package yamlfile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// Reader takes in the value of one key.
type Reader func(*Node) error

// Keys describes a map.
type Keys struct {
	Readers  map[string]Reader
	Required []string
	// Hints says what to write for keys that belong elsewhere.
	Hints map[string]string
}

// Decode passes each value of a map to the reader of its key.
func (n *Node) Decode(keys Keys) error {
	entries, err := n.Entries()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		read, known := keys.Readers[entry.key]
		if !known {
			return entry.atKey().Wrap(keys.refuse(entry.key))
		}
		if err := read(entry); err != nil {
			return err
		}
	}
	for _, key := range keys.Required {
		if !n.Has(key) {
			return n.Errorf("%q is missing; add it", key)
		}
	}
	return nil
}

func (k Keys) refuse(key string) error {
	return fmt.Errorf("unknown key %q; %s", key, cmp.Or(k.Hints[key], spelling.Suggest(key, slices.Sorted(maps.Keys(k.Readers)), "%q")))
}

// Into gives a Reader that parses a single value and stores it in target.
func Into[T any](target *T, parse func(string) (T, error)) Reader {
	return func(n *Node) error {
		text, err := n.Text()
		if err != nil {
			return err
		}
		*target, err = parse(text)
		return n.Wrap(err)
	}
}

// Each gives a Reader that parses the items of a list, or a single value, and stores them in target.
func Each[T any](target *[]T, parse func(string) (T, error)) Reader {
	return func(n *Node) error {
		*target = nil
		for _, item := range n.Items() {
			var value T
			if err := Into(&value, parse)(item); err != nil {
				return err
			}
			*target = append(*target, value)
		}
		return nil
	}
}

// AsTyped is the parser of a value that is text.
func AsTyped[T ~string](text string) (T, error) { return T(text), nil }

// InLowerCase is the parser of a word from a fixed list, whose case says nothing.
func InLowerCase[T ~string](text string) (T, error) { return T(spelling.Fold(text)), nil }

// TrueOrFalse is the parser of a switch.
func TrueOrFalse(text string) (bool, error) {
	position := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, spelling.Fold(text))
	if position < 0 {
		return false, fmt.Errorf("%.40q is neither true nor false", text)
	}
	return position%2 == 1, nil
}

var wholeNumber = regexp.MustCompile(`^[+-]?(0|[1-9]\d*)$`)

// Between gives the parser of a whole number from least to most. It refuses
// leading zeros, which other readers of YAML take for octal.
func Between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		text = strings.TrimSpace(text)
		if !wholeNumber.MatchString(text) {
			return 0, fmt.Errorf("%q is not a whole number; write it in digits alone, with no leading zero", text)
		}
		number, err := strconv.Atoi(text)
		if err != nil || number < least || number > most {
			return 0, fmt.Errorf("%s is out of range; give a number from %d to %d", text, least, most)
		}
		return number, nil
	}
}
