package sites

import (
	"cmp"
	"fmt"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// LoadGrid reads a grid file and fills in its defaults. The grid passes Check.
func LoadGrid(path string) (Grid, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return Grid{}, err
	}
	return file{path, ownManagers}.readGrid(root)
}

// LoadSite reads the file of one site: an entry of a grid, or a grid with only
// that entry. A grid of the site passes Check.
func LoadSite(path string) (Site, error) { return file{path, ownManagers}.loadSite() }

// LoadSiteFor is LoadSite for a program that brings its own driver. The file must name
// that driver's manager, and may have the same keys as the file of an OAR or Slurm site.
func LoadSiteFor(manager Manager, path string) (Site, error) {
	if err := checkLabel(string(manager)); err != nil {
		return Site{}, fmt.Errorf("the driver's manager: %w", err)
	}
	return file{path, []Manager{manager}}.loadSite()
}

func (f file) loadSite() (Site, error) {
	root, err := yamlfile.Read(f.path)
	if err != nil {
		return Site{}, err
	}
	if list := root.Find("sites"); list != root {
		grid, err := f.readGrid(root)
		if err != nil {
			return Site{}, err
		}
		if len(grid.Sites) > 1 {
			return Site{}, list.Errorf("there are %d, and an agent runs one; give each site a file of its own", len(grid.Sites))
		}
		return grid.Sites[0], nil
	}
	if items := root.Items(); len(items) == 1 {
		root = items[0] // An entry that was copied from a grid with its dash.
	}
	site, err := f.readSite(root, names{})
	if err = cmp.Or(err, root.Wrap(Grid{Sites: []Site{site}}.check(f.managers))); err != nil {
		return Site{}, err
	}
	return site, nil
}

// file is the file that is being read.
type file struct {
	path string
	// managers lists those that the program has a driver for.
	managers []Manager
}

func (f file) readGrid(root *yamlfile.Node) (Grid, error) {
	var grid Grid
	err := root.Decode(yamlfile.Keys{
		Readers:  map[string]yamlfile.Reader{"sites": namedList(&grid.Sites, f.readSite)},
		Required: []string{"sites"},
	})
	if err == nil {
		err = root.Find("sites").Wrap(grid.check(f.managers))
	}
	if err != nil {
		return Grid{}, err
	}
	return grid, nil
}

// namedList gives the Reader of a list whose items each have a name of their own.
func namedList[T any](list *[]T, read func(*yamlfile.Node, names) (T, error)) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		if !n.IsList() || len(n.Items()) == 0 {
			return n.Errorf(`expected a list of at least one; start each item with "- name:"`)
		}
		taken := names{}
		for _, node := range n.Items() {
			item, err := read(node, taken)
			if err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	}
}
