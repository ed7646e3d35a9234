package wording

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Weights says how a manager counts billing units, as in "2 a core + 0.25 a GiB".
func Weights(w market.Weights) string {
	list := func(each string, weight float64, terms ...string) []string {
		if weight > 0 {
			return append(terms, units.FormatDecimal(weight, 6)+" a "+each)
		}
		return terms
	}
	terms := list("node", w.Node, list("GiB", w.GiB, list("core", w.Core)...)...)
	gpusOnTop := w.Largest && w.GPUsOnTop
	if !gpusOnTop {
		terms = list("GPU", w.GPU, terms...)
	}
	if w.Largest && len(terms) > 1 {
		terms = []string{"the largest of (" + strings.Join(terms, ", ") + ")"}
	}
	if gpusOnTop {
		terms = list("GPU", w.GPU, terms...)
	}
	switch text := strings.Join(list("job", w.Job, terms...), " + "); {
	case text == "" || w.Factor == 0:
		return "nothing"
	case w.Factor != 1:
		return fmt.Sprintf("%s, all times %s", text, units.FormatDecimal(w.Factor, 6))
	default:
		return text
	}
}
