package yamlfile

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/gridbroker/gridbroker/units"
)

// builder turns the parser's tree into Nodes, and resolves aliases and merges.
type builder struct {
	path    string
	anchors map[string]*Node
}

func (b builder) build(source ast.Node) (*Node, error) {
	node := &Node{path: b.path, line: lineOf(source), values: 1}
	switch source := source.(type) {
	case *ast.MappingNode:
		node.kind = mapKind
		return node, b.fillMap(node, source.Values)
	case *ast.SequenceNode:
		node.kind = listKind
		return node, b.fillList(node, source.Values)
	case *ast.AnchorNode:
		anchored, err := b.build(source.Value)
		b.anchors[source.Name.GetToken().Value] = anchored
		return anchored, err
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		anchored, known := b.anchors[name]
		if !known {
			return nil, node.Errorf(`YAML takes *%[1]s for an alias, and there is no &%[1]s above; to mean the text, write "*%[1]s" in quotes`, showBraces(name))
		}
		alias := *anchored
		alias.line = node.line
		return &alias, nil
	case *ast.LiteralNode:
		node.text, node.quoted = showBraces(source.Value.Value), true
	case ast.ScalarNode:
		t := source.GetToken()
		node.text = showBraces(t.Value)
		node.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
		if t.Type == token.ImplicitNullType {
			node.kind, node.text = emptyKind, ""
		}
	default:
		return nil, node.Errorf("this form of YAML is not read; write plain keys and values")
	}
	return node, nil
}

func (b builder) fillList(list *Node, sources []ast.Node) error {
	for _, source := range sources {
		item, err := b.build(source)
		if err != nil {
			return err
		}
		if err := list.adopt(item); err != nil {
			return err
		}
	}
	return nil
}

func (b builder) fillMap(node *Node, sources []*ast.MappingValueNode) error {
	var merged []*Node
	lines := map[string]int{}
	var previous *Node
	for _, source := range sources {
		value, err := b.buildEntry(source)
		if err != nil {
			return err
		}
		if splitsNumber(previous, value) {
			return previous.Errorf("inside { } a comma ends a value, so %.64q is read as two; write a number like 1200 or 0.5, and put a text in quotes", previous.text+","+value.key)
		}
		previous = value
		if first, repeated := lines[value.key]; repeated {
			return value.atKey().Errorf("%q is already set on line %d; keep one of the two", value.key, first)
		}
		lines[value.key] = value.line
		if source.Key.IsMergeKey() {
			merged = value.Items()
		} else if err := node.adopt(value); err != nil {
			return err
		}
	}
	return merge(node, merged, lines)
}

// splitsNumber reports whether two entries of a map are one number with a comma in it, as in {a: 50,000}.
func splitsNumber(first, second *Node) bool {
	return first != nil && first.line == second.line && !first.quoted && second.kind == emptyKind &&
		strings.TrimRight(first.text, digits) != first.text && strings.TrimLeft(second.key, digits) != second.key
}

const digits = "0123456789"

// buildEntry gives the value of a map's entry, with its key and the key's line.
func (b builder) buildEntry(source *ast.MappingValueNode) (*Node, error) {
	key, err := b.build(source.Key)
	if err != nil {
		return nil, err
	}
	name, err := key.Text()
	if err != nil {
		return nil, err
	}
	value, err := b.build(source.Value)
	if err != nil {
		return nil, err
	}
	entry := *value
	entry.key, entry.line = name, key.line
	return &entry, nil
}

// merge gives node the entries of other maps, for the keys that it has not taken.
func merge(node *Node, others []*Node, taken map[string]int) error {
	for _, other := range others {
		entries, err := other.Entries()
		if err != nil {
			return err
		}
		if err := node.grow(other); err != nil {
			return err
		}
		for _, entry := range entries {
			if _, isTaken := taken[entry.key]; !isTaken {
				taken[entry.key] = entry.line
				node.children = append(node.children, entry)
			}
		}
	}
	return nil
}

func (n *Node) adopt(child *Node) error {
	n.children = append(n.children, child)
	return n.grow(child)
}

func (n *Node) grow(by *Node) error {
	n.values += by.values
	n.innerText += by.innerText + units.Bytes(len(by.text))
	switch {
	case n.values > maxValues:
		return by.Errorf("%w", errTooManyValues)
	case n.innerText > maxTextSize:
		return by.Errorf("%w", errTooMuchText)
	}
	return nil
}

func lineOf(source ast.Node) int { return source.GetToken().Position.Line }
