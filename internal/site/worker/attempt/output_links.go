package attempt

import (
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/internal/transport/tree"
)

// link is a symbolic link that leads to something in the task's folder.
type link struct {
	name string
	entry
	how walk
}

func (s *search) takeLink(name string, found entry, how walk) (taken bool) {
	var err error
	if found.target, err = s.folder.root.Readlink(found.source); err != nil {
		s.lose(unreadable(name, err))
		return false
	}
	found.real, err = s.folder.resolve(found.source)
	switch {
	case err == nil && filepath.IsLocal(found.real):
		s.links = append(s.links, link{name, found, how})
		s.returned[name], s.matched = true, true
		return true
	case err != nil && (how.nested || s.everything) && isPortableLink(name, found.target):
		s.add(name, found)
		return true
	case s.everything:
		s.notef("%q did not come back: it is a link to %q, which is not in the task's folder", name, found.target)
	default:
		s.lose(failf("the output %q is a link to %q, which is not in the task's folder; copy the file instead", name, found.target))
	}
	return false
}

func isPortableLink(name, target string) bool {
	return tree.IsSafeLink(name, target) && utf8.ValidString(target)
}

// resolveLinks keeps each link whose target comes back too. In the place of any other, it puts a copy of the target.
func (s *search) resolveLinks() {
	if len(s.links) == 0 {
		return
	}
	// A pattern may have gone through a link, which must then come back as a folder.
	entered := map[string]bool{}
	for name := range s.returned {
		for parent := path.Dir(name); !entered[parent]; parent = path.Dir(parent) {
			entered[parent] = true
		}
	}
	for len(s.links) > 0 {
		l := s.links[0]
		s.links = s.links[1:]
		switch {
		case s.returned[l.real] && !entered[l.name]:
			s.found[l.name] = l.entry
		case s.everything:
			s.notef("%q did not come back: it is a link to %q, which is an input or no file; to get a copy, list the link in outputs", l.name, l.target)
			delete(s.returned, l.name)
		case slices.Contains(l.how.through, l.real):
			s.lose(failf("the output %q is a link to a folder that holds it", l.name))
		default:
			s.take(l.name, l.real, walk{withInputs: true, nested: true, through: append(slices.Clip(l.how.through), l.real)})
		}
	}
}

// linkTarget gives the target as the task wrote it, if that will lead to the same place
// once the outputs have moved. Otherwise it gives the direct way there.
func (s *search) linkTarget(name string, found entry) (string, error) {
	if found.real == "" {
		return found.target, nil
	}
	next := path.Join(path.Dir(name), found.target)
	if isPortableLink(name, found.target) && s.returned[next] && s.portableName(next) == next {
		if real, _ := s.folder.resolve(next); real == found.real {
			return found.target, nil
		}
	}
	return filepath.Rel(path.Dir(s.portableName(name)), s.portableName(found.real))
}
