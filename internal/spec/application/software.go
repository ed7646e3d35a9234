package application

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/sites"
)

const maxVariables, maxSites = 1000, 1000

var (
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	shellValue   = lazy.Regexp(`^~/|\$\{?[A-Za-z_]`)
)

func (f *stageFile) readEnv(n *yamlfile.Node) error {
	entries, err := n.Entries()
	f.Env = map[string]string{}
	for _, entry := range entries {
		value, err := entry.Text()
		if err = cmp.Or(err, entry.Wrap(checkVariable(entry.Key()))); err != nil {
			return err
		}
		f.Env[entry.Key()] = value
	}
	return err
}

// readSetup takes a text, a list of lines, or a map of those by site.
func (f *stageFile) readSetup(n *yamlfile.Node) (err error) {
	f.Setup, err = readBySite(n, func(n *yamlfile.Node) (string, error) {
		lines, err := n.Texts()
		return strings.Join(lines, "\n"), err
	})
	return err
}

// readBySite takes one value for any site, or a map of values by site.
func readBySite(n *yamlfile.Node, read func(*yamlfile.Node) (string, error)) (map[string]string, error) {
	if !n.IsMap() {
		text, err := read(n)
		return map[string]string{api.AnySite: text}, err
	}
	bySite := map[string]string{}
	entries, err := n.Entries()
	for _, entry := range entries {
		site := entry.Key()
		if site == "default" {
			site = api.AnySite
		}
		text, unread := read(entry)
		bySite[site], err = text, cmp.Or(err, unread)
	}
	return bySite, err
}

func parseSite(text string) (string, error) {
	if strings.ContainsAny(text, ", ") {
		return "", fmt.Errorf("%.64q is not one site; write a list like [lyon, nancy]", text)
	}
	return text, sites.CheckName(text)
}

func checkVariable(name string) error {
	switch {
	case !variableName().MatchString(name):
		return fmt.Errorf("%.64q cannot name a variable; use letters, digits and _, with no digit first", name)
	case strings.HasPrefix(name, "GRIDBROKER_"), strings.HasPrefix(name, "PARAM_"), name == "CUDA_VISIBLE_DEVICES":
		return fmt.Errorf("%s is set for each task, and cannot be replaced; remove it", name)
	}
	return nil
}

// checkEnv checks a stage's variables. names lists the {{names}} that a value may use.
func checkEnv(env map[string]string, names []string) error {
	if len(env) > maxVariables {
		return fmt.Errorf("there are more than the limit of %d variables", maxVariables)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		_, err := command.Compile([]string{env[name]}, names)
		if err = cmp.Or(checkVariable(name), checkProgramText(env[name]), err); err != nil {
			return fmt.Errorf("%.64s: %w", name, err)
		}
	}
	return checkProgramText(strings.Join(slices.Collect(maps.Values(env)), ""))
}

func checkSetup(setup map[string]string) error {
	return cmp.Or(checkSitesOf(setup), checkProgramText(strings.Join(slices.Collect(maps.Values(setup)), "")))
}

func checkSitesOf(bySite map[string]string) error {
	return checkSites(slices.DeleteFunc(slices.Sorted(maps.Keys(bySite)), func(site string) bool { return site == api.AnySite }))
}

func checkSites(names []string) (err error) {
	if len(names) > maxSites {
		return fmt.Errorf("there are more than the limit of %d sites", maxSites)
	}
	for _, name := range names {
		err = cmp.Or(err, sites.CheckName(name))
	}
	return err
}

// envNotes warns of the values that seem to expect a shell.
func envNotes(env map[string]string) (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if shellValue().MatchString(env[name]) {
			notes = append(notes, fmt.Sprintf("no shell reads env, so %s is set to %q as it stands; to have it expanded, export it in setup", name, env[name]))
		}
	}
	return notes
}
