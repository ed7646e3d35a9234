package confine

import "slices"

// Enclosure is the view that this process has entered.
type Enclosure struct {
	// Tmp is where the view's /tmp really is.
	Tmp    string
	mounts []mount
	// scratch has the places of the view's Scratch.
	scratch []string
}

// IsPrivate reports whether a path, which has no links, is one that the worker sees and its tasks do not.
func (e *Enclosure) IsPrivate(path string) bool {
	return slices.ContainsFunc(e.mounts, func(m mount) bool { return m.kind == private && Within(path, m.at) }) &&
		!slices.ContainsFunc(e.scratch, func(scratch string) bool { return Within(path, scratch) })
}

// HoldsPrivate reports whether a folder, which has no links, is or holds any such path.
func (e *Enclosure) HoldsPrivate(folder string) bool {
	return slices.ContainsFunc(e.mounts, func(m mount) bool { return m.kind == private && (Within(m.at, folder) || Within(folder, m.at)) })
}
