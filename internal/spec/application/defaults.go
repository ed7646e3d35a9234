package application

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// applicationKeys lists the top-level keys, other than name, that apply to the whole application and are not
// defaults for stages.
func applicationKeys() []string {
	return []string{"budget", "sample_budget", "deadline", "not_before", "optimize", "class", "stages"}
}

// overriddenDefaults lists the other top-level keys that a stage's key overrides. For example, command overrides
// script.
func overriddenDefaults(entry *yamlfile.Node) []string {
	switch entry.Key() {
	case "command":
		return []string{"script"}
	case "script":
		return []string{"command"}
	case "each":
		return []string{"sweep"}
	case "cores":
		return []string{"cores_per_node", "nodes", "ranks", "speedup"}
	case "cores_per_node", "nodes":
		return []string{"cores"}
	case "ranks":
		if text, _ := entry.Text(); !strings.Contains(text, "..") {
			return []string{"cores", "speedup"}
		}
		return []string{"cores"}
	}
	return nil
}

// withDefaults gives the keys of a stage, and those of the top level that it does
// not replace. The keys under resources and env count one by one.
func withDefaults(stage, top *yamlfile.Node) (*yamlfile.Node, error) {
	own, ownResources, err := splitResources(stage)
	if err != nil {
		return nil, err
	}
	defaults, defaultResources, err := splitResources(top)
	if err != nil {
		return nil, err
	}
	replaced := append(applicationKeys(), "name")
	for _, entry := range slices.Concat(own, ownResources) {
		replaced = append(append(replaced, entry.Key()), overriddenDefaults(entry)...)
	}
	isReplaced := func(entry *yamlfile.Node) bool { return slices.Contains(replaced, entry.Key()) }
	entries := append(slices.DeleteFunc(defaults, isReplaced), own...)
	resources := append(slices.DeleteFunc(defaultResources, isReplaced), ownResources...)
	if at := slices.Index(entries, stage.Find("env")); at >= 0 && entries[at].IsMap() && top.Has("env") {
		// A stage's own variables are read last, and so replace those of the same name.
		common, _ := top.Find("env").Entries()
		variables, _ := entries[at].Entries()
		entries[at] = entries[at].WithEntries(slices.Concat(common, variables))
	}
	for _, holder := range []*yamlfile.Node{stage, top} {
		if place := holder.Find("resources"); place != holder {
			return stage.WithEntries(append(entries, place.WithEntries(resources))), nil
		}
	}
	return stage.WithEntries(entries), nil
}

// splitResources gives the entries of a map apart from those under its resources.
func splitResources(n *yamlfile.Node) (others, resources []*yamlfile.Node, err error) {
	entries, err := n.Entries()
	for _, entry := range entries {
		if entry.Key() == "resources" {
			resources, err = entry.Entries()
		} else {
			others = append(others, entry)
		}
	}
	return others, slices.Clone(resources), err
}
