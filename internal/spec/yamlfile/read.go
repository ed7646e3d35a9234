package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

// Two Unicode noncharacters stand in for the braces of {{name}} while the parser runs.
const (
	hiddenOpen  = "\uFDD0"
	hiddenClose = "\uFDD1"
)

var bracedName = regexp.MustCompile(`\{\{([^{}"'\n]*)\}\}`)

func hideBraces(text string) string {
	return bracedName.ReplaceAllString(text, hiddenOpen+"${1}"+hiddenClose)
}

func showBraces(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, hiddenOpen, "{{"), hiddenClose, "}}")
}

// Read gives the one document of a YAML file.
func Read(path string) (*Node, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

// FromText is Read for a document that is in no file. Errors call it by the name.
func FromText(name, text string) (*Node, error) {
	if units.Bytes(len(text)) > maxFileSize {
		return nil, fmt.Errorf("%s: it is larger than the limit of %s", name, maxFileSize)
	}
	return parse(name, text)
}

func parse(path, text string) (*Node, error) {
	text = strings.ReplaceAll(text, "\r", "\n")
	if at := strings.IndexFunc(text, isUnprintable); at >= 0 {
		return nil, textfile.Errorf(path, textfile.LineOf(text, at), "%.1q cannot be part of a YAML file; remove it", text[at:])
	}
	tokens := lexer.Tokenize(hideBraces(text))
	if err := checkTokens(path, tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()) // the builder has a better message
	if err != nil {
		return nil, syntaxError(path, text, err)
	}
	body, err := onlyDocument(path, file)
	if err != nil {
		return nil, err
	}
	return builder{path: path, anchors: map[string]*Node{}}.build(body)
}

func isUnprintable(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || strings.ContainsRune(hiddenOpen+hiddenClose, r)
}

func onlyDocument(path string, file *ast.File) (ast.Node, error) {
	var body ast.Node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, textfile.Errorf(path, lineOf(document.Body), "%w", errSecondDocument)
		}
		body = document.Body
	}
	if body == nil {
		return nil, textfile.Errorf(path, 1, "the file is empty")
	}
	return body, nil
}

// syntaxError adds to the parser's complaint what most often mends it.
func syntaxError(path, text string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return textfile.Errorf(path, 1, "this is not valid YAML: %w", err)
	}
	lines := strings.Split(text, "\n")
	line := min(max(syntax.GetToken().Position.Line, 1), len(lines))
	switch culprit := lines[line-1]; {
	case strings.HasPrefix(strings.TrimLeft(culprit, " "), "\t"):
		return textfile.Errorf(path, line, "this line is indented with a tab, which YAML forbids; use spaces")
	case strings.Contains(culprit, ":\u00a0") || strings.HasPrefix(culprit, "\u00a0"):
		return textfile.Errorf(path, line, "this line has a no-break space, as text copied from a web page may; type a plain space instead")
	case strings.HasPrefix(culprit, "```"):
		return textfile.Errorf(path, line, "``` belongs to Markdown, not to YAML; delete the line")
	}
	return textfile.Errorf(path, line, `this is not valid YAML (%s); check the indentation, the brackets and the space after each key's colon, and put in quotes the whole of a value that holds ": " or starts with a quote or a symbol`,
		showBraces(syntax.GetMessage()))
}
