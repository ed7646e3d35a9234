package study

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// List reads one item or more, of which no two have the same name.
func List[T any](target *[]T, read func(*yamlfile.Node) (T, error), name func(T) string) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		seen := map[string]bool{}
		for _, node := range n.Items() {
			item, err := read(node)
			if err != nil {
				return err
			}
			if seen[name(item)] {
				return node.Errorf("%q is there twice; keep one", name(item))
			}
			seen[name(item)], *target = true, append(*target, item)
		}
		if len(seen) == 0 {
			return n.Errorf("the list is empty; give it an item")
		}
		return nil
	}
}

// Words reads a List of words, in any case.
func Words[T ~string](target *[]T, parse func(string) (T, error)) yamlfile.Reader {
	read := func(n *yamlfile.Node) (word T, err error) {
		err = yamlfile.Into(&word, func(text string) (T, error) { return parse(spelling.Fold(text)) })(n)
		return word, err
	}
	return List(target, read, func(word T) string { return string(word) })
}

// ParseName reads the name of a platform or a workload.
func ParseName(text string) (string, error) {
	if name := spelling.Tidy(text); name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return name, nil
	}
	return "", fmt.Errorf("%q is not a name; give one that can be printed", text)
}

// ParseLoad reads the share of a machine that a workload asks for.
func ParseLoad(text string) (float64, error) {
	load, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(load >= 0.01 && load <= 2) {
		return 0, fmt.Errorf("%q is not a load; give a share of the machine from 0.01 to 2, such as 0.8", text)
	}
	return load, nil
}
