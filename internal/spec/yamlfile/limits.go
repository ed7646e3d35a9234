package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxFileSize = 1 * units.MiB
	maxDepth    = 16
	maxKeys     = 1000 // in one map
	maxKeySize  = 256
	// These two count an alias as all that it stands for.
	maxValues   = 100_000
	maxTextSize = 16 * units.MiB
)

var (
	errTooManyValues  = errors.New("the file has more than the limit of 100,000 values, with its aliases written out")
	errTooMuchText    = fmt.Errorf("the file has more than the limit of %s of text, with its aliases written out", maxTextSize)
	errSecondDocument = errors.New("a second document starts here; keep one to a file")
)

// checkTokens refuses, before parsing, the tokens that would make the parser slow or that it would misread.
func checkTokens(path string, tokens token.Tokens) error {
	var s nesting
	for _, t := range tokens {
		if err := s.add(t); err != nil {
			return textfile.Errorf(path, t.Position.Line, "%w", err)
		}
	}
	return nil
}

// nesting tracks the open lists and maps of a file, token by token.
type nesting struct {
	// blocks are the open collections that indentation marks, and flows those in brackets.
	blocks, flows     []collection
	values, documents int
}

type collection struct{ column, keys int }

func (s *nesting) add(t *token.Token) error {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		s.flows = append(s.flows, collection{})
	case token.SequenceEndType, token.MappingEndType:
		s.flows = s.flows[:max(len(s.flows)-1, 0)]
	case token.SequenceEntryType, token.MappingKeyType:
		s.enter(t.Position.Column)
		s.values++
	case token.CollectEntryType, token.AnchorType:
		s.values++
	case token.MappingValueType:
		return s.addKey(t.Prev)
	case token.DocumentHeaderType, token.DocumentEndType:
		s.documents++
		if s.documents > 3 { // one may open the file, and two may close it
			return errSecondDocument
		}
	case token.TagType:
		return fmt.Errorf("%q would be a YAML tag, and those are not read; put the value in quotes", showBraces(t.Value))
	case token.StringType, token.DoubleQuoteType, token.IntegerType, token.FloatType:
		// The lexer loses such a tab, and so would join two words.
		if !followsBlockHeader(t) && strings.Contains(strings.TrimSpace(t.Origin), "\t") {
			return errors.New(`there is a tab inside a value; use a space, or write \t between double quotes`)
		}
	}
	return s.check()
}

func (s *nesting) addKey(key *token.Token) error {
	if key == nil {
		return nil
	}
	if len(key.Value) > maxKeySize {
		return fmt.Errorf("the key %.20q... is longer than the limit of %d bytes", key.Value, maxKeySize)
	}
	within := s.enter(key.Position.Column)
	within.keys++
	if within.keys > maxKeys {
		return fmt.Errorf("this map has more than the limit of %d keys", maxKeys)
	}
	return s.check()
}

// enter gives the collection that an entry at column belongs to.
func (s *nesting) enter(column int) *collection {
	if len(s.flows) > 0 {
		return &s.flows[len(s.flows)-1]
	}
	for len(s.blocks) > 0 && s.blocks[len(s.blocks)-1].column > column {
		s.blocks = s.blocks[:len(s.blocks)-1]
	}
	if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1].column < column {
		s.blocks = append(s.blocks, collection{column: column})
	}
	return &s.blocks[len(s.blocks)-1]
}

func (s *nesting) check() error {
	switch {
	case len(s.blocks)+len(s.flows) > maxDepth:
		return fmt.Errorf("the nesting is deeper than the limit of %d levels", maxDepth)
	case s.values > maxValues:
		return errTooManyValues
	}
	return nil
}

// followsBlockHeader reports whether t is the text after a | or a >.
func followsBlockHeader(t *token.Token) bool {
	before := t.Prev
	if before != nil && before.Type == token.CommentType {
		before = before.Prev
	}
	return before != nil && (before.Type == token.LiteralType || before.Type == token.FoldedType)
}
