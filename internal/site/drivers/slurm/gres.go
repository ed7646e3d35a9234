package slurm

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/market"
)

// gres is an amount of one generic resource. Its type is empty where Slurm gives none.
type gres struct {
	name  string
	model market.GPUType
	count int
}

type gresList []gres

var (
	// gresRemark is such as "(S:0,1)", "(IDX:0-3)" or "(null)".
	gresRemark = lazy.Regexp(`\([^)]*\)`)
	gresAmount = lazy.Regexp(`^([0-9]+)[kKmMgGtT]?$`)
)

// readGres reads every spelling of a list: "gpu:a100:2(S:0,1),nic", "gres:gpu:2" or "cpu=4,gres/gpu:a100=2".
// An amount's suffix is dropped, as no count of devices has one.
func readGres(text string) (list gresList) {
	for item := range strings.SplitSeq(gresRemark().ReplaceAllString(text, ""), ",") {
		item = strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/")
		fields := slices.DeleteFunc(strings.FieldsFunc(item, func(r rune) bool { return r == ':' || r == '=' }), func(f string) bool { return f == "no_consume" })
		if len(fields) == 0 {
			continue
		}
		g, rest := gres{name: fields[0], count: 1}, fields[1:]
		if len(rest) > 0 {
			if amount := gresAmount().FindStringSubmatch(rest[len(rest)-1]); amount != nil {
				g.count, rest = count(amount[1]), rest[:len(rest)-1]
			}
		}
		if len(rest) > 0 {
			g.model = market.GPUType(rest[0])
		}
		list = append(list, g)
	}
	return list
}

// named keeps the entries of one resource.
func (l gresList) named(name string) gresList {
	return slices.DeleteFunc(slices.Clone(l), func(g gres) bool { return g.name != name })
}

// of counts the entries with exactly this type.
func (l gresList) of(model market.GPUType) (n int) {
	for _, g := range l {
		if g.model.Is(model) {
			n += g.count
		}
	}
	return n
}

// total counts all. Slurm's accounts give the same devices twice, with their types and without.
func (l gresList) total() int {
	typed := 0
	for _, g := range l {
		if g.model != "" {
			typed += g.count
		}
	}
	return max(typed, l.of(""))
}

// models lists the types of which there are any.
func (l gresList) models() (models []market.GPUType) {
	for _, g := range l {
		if g.count > 0 && !slices.ContainsFunc(models, g.model.Is) {
			models = append(models, g.model)
		}
	}
	return models
}
