package sites

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

const maxWorkdirs = 10_000

// WorkdirsOf lists the folders in and below which an account's tasks may run in place.
func (s Site) WorkdirsOf(account string) []string {
	return slices.Concat(s.Workdirs[account], s.Workdirs[Everyone])
}

// readWorkdirs takes folders by account, or only folders, which are then for all.
func (s *Site) readWorkdirs(n *yamlfile.Node, paths pathBase) error {
	s.Workdirs = map[string][]string{}
	read := func(account string, n *yamlfile.Node) error {
		var folders []string
		err := cmp.Or(n.Wrap(checkAllowed(account)), yamlfile.Each(&folders, paths.parse)(n))
		s.Workdirs[account] = folders
		return err
	}
	if !n.IsMap() {
		return read(Everyone, n)
	}
	entries, err := n.Entries()
	for _, entry := range entries {
		err = cmp.Or(err, read(entry.Key(), entry))
	}
	return err
}

func (s Site) checkWorkdirs() (err error) {
	count := 0
	for _, account := range slices.Sorted(maps.Keys(s.Workdirs)) {
		err, count = cmp.Or(err, checkAllowed(account)), count+len(s.Workdirs[account])
		for _, folder := range s.Workdirs[account] {
			err = cmp.Or(err, checkPath(folder, s.SSH != ""))
		}
	}
	return cmp.Or(err, checkRange("the number of workdirs", count, 0, maxWorkdirs))
}
