package yamlfile

import (
	"fmt"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

// Node is a value in a file: a text, a list or a map.
type Node struct {
	path string
	line int
	// key is the one that the value, or the list that holds it, stands under.
	key      string
	kind     kind
	text     string
	quoted   bool
	children []*Node
	// values and innerText measure all that is in it, with aliases written out.
	values    int
	innerText units.Bytes
}

type kind int

const (
	textKind kind = iota
	emptyKind
	listKind
	mapKind
)

// Key gives the key that n stands under.
func (n *Node) Key() string { return n.key }

// IsList reports whether n is a list.
func (n *Node) IsList() bool { return n.kind == listKind }

// IsMap reports whether n is a map.
func (n *Node) IsMap() bool { return n.kind == mapKind }

// IsQuoted reports whether n is a text in quotes, or in a block.
func (n *Node) IsQuoted() bool { return n.quoted }

// Errorf gives an error that starts with the file, the line and the key of n.
func (n *Node) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if n.key != "" {
		err = fmt.Errorf("%s: %w", n.key, err)
	}
	return textfile.Errorf(n.path, n.line, "%w", err)
}

// Wrap places err, which may be nil, at n.
func (n *Node) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%w", err)
}

// atKey gives the place of n, for an error that names the key itself.
func (n *Node) atKey() *Node { return &Node{path: n.path, line: n.line} }

// Text gives a single value as it was typed.
func (n *Node) Text() (string, error) {
	switch n.kind {
	case emptyKind:
		return "", n.Errorf("there is no value; give one, or remove the line")
	case listKind:
		return "", n.Errorf("expected one value, not a list; if it is text, put it in quotes")
	case mapKind:
		return "", n.Errorf("expected one value, not keys and values; if it is text, put it in quotes")
	}
	return n.text, nil
}

// Items gives the items of a list. Anything else is a list of itself.
func (n *Node) Items() []*Node {
	if n.kind != listKind {
		return []*Node{n}
	}
	items := make([]*Node, len(n.children))
	for i, child := range n.children {
		item := *child
		item.key = n.key
		items[i] = &item
	}
	return items
}

// Texts gives the Text of each of the Items.
func (n *Node) Texts() ([]string, error) {
	var texts []string
	for _, item := range n.Items() {
		text, err := item.Text()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// Entries gives the values of a map in the order of the file. Each knows its Key.
func (n *Node) Entries() ([]*Node, error) {
	if n.kind != mapKind {
		return nil, n.Errorf(`expected keys and values, each written like "key: value"`)
	}
	return n.children, nil
}

// WithEntries gives a map of these entries, which may come from other maps, at the place of n.
func (n *Node) WithEntries(entries []*Node) *Node {
	return &Node{path: n.path, line: n.line, key: n.key, kind: mapKind, children: entries}
}

// Find gives the value under key, or else n, as the best place for an error.
func (n *Node) Find(key string) *Node {
	for _, child := range n.children {
		if n.kind == mapKind && child.key == key {
			return child
		}
	}
	return n
}

// Has reports whether n is a map with this key.
func (n *Node) Has(key string) bool { return n.Find(key) != n }
