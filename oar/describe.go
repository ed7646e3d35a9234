package oar

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/units"
)

func (r *request) describe() string {
	text := r.Shape.describe()
	if len(r.labels) > 0 {
		text += ", labelled " + strings.Join(r.labels, " and ")
	}
	if r.threshold > 0 && r.part().Bandwidth > 0 {
		text += fmt.Sprintf(", at a threshold of %v", r.threshold)
	}
	return text
}

func (s Shape) describe() string {
	text := list(append([]string{count(s.Cores+s.PerNode.Cores, "core")}, amounts(s.PerNode)...))
	if each := amounts(s.PerCore); each != nil {
		text += " with " + list(each) + " each"
	}
	if s.Nodes == 1 {
		text += " on one node"
	} else if s.Nodes > 1 {
		text += fmt.Sprintf(" on each of %d nodes", s.Nodes)
	}
	if s.Switches == 1 {
		text += " under one switch"
	} else if s.Switches > 1 {
		text += fmt.Sprintf(" under %d switches", s.Switches)
	}
	return text
}

// amounts names what is asked for besides cores.
func amounts(r units.Resources) (named []string) {
	if r.Memory > 0 {
		named = append(named, r.Memory.String()+" of memory")
	}
	if r.Bandwidth > 0 {
		named = append(named, r.Bandwidth.String()+" of memory bandwidth")
	}
	if r.Disk > 0 {
		named = append(named, r.Disk.String()+" of disk")
	}
	if r.GPUs > 0 {
		named = append(named, count(r.GPUs, "GPU"))
	}
	return named
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
