package sites

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

const maxDataSets = 1000

// pathBase resolves the relative paths in a site's file.
type pathBase struct {
	folder string
	// remote says that the paths are on another machine.
	remote bool
}

func (p pathBase) parse(text string) (string, error) {
	switch rest, atHome := strings.CutPrefix(text, "~/"); {
	case strings.TrimSpace(rest) == "":
		return "", errors.New("name a folder of its own, such as ~/gridbroker-spool")
	case strings.Contains(text, "$") || text[0] == '~' && !atHome:
		return "", fmt.Errorf("no shell reads %.80q; write the path out, or start it with ~/", text)
	case p.remote:
		return text, checkPath(text, true)
	}
	path, err := homedir.Resolve(p.folder, text)
	return path, cmp.Or(err, checkPath(path, false))
}

func checkPath(path string, remote bool) error {
	switch {
	case path == "", filepath.IsAbs(path), remote && strings.HasPrefix(path, "~/"):
		return checkWord(path)
	case remote:
		return fmt.Errorf("%.80q is on another machine, so start it with / or ~/", path)
	}
	return fmt.Errorf("%.80q is not an absolute path", path)
}

func (s *Site) readData(n *yamlfile.Node, paths pathBase) error {
	entries, err := n.Entries()
	s.Data = map[string]string{}
	taken := names{}
	for _, entry := range entries {
		var path string
		if err := cmp.Or(entry.Wrap(taken.claim(entry.Key())), yamlfile.Into(&path, paths.parse)(entry)); err != nil {
			return err
		}
		s.Data[strings.ToLower(entry.Key())] = path
	}
	return err
}

func (s Site) checkData() error {
	err := checkRange("the number of data sets", len(s.Data), 0, maxDataSets)
	for _, name := range slices.Sorted(maps.Keys(s.Data)) {
		if s.Data[name] == "" {
			return fmt.Errorf("the data set %.64q has no path", name)
		}
		err = cmp.Or(err, checkLabel(name), checkPath(s.Data[name], s.SSH != ""))
	}
	return err
}
