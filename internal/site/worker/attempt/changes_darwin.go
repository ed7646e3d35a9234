package attempt

import "errors"

// changeWatcher cannot watch on this system, so every input is checked after each task.
type changeWatcher struct{}

func (*changeWatcher) add(string, bool, watched) (watchID, error) { return 0, errors.ErrUnsupported }

func (*changeWatcher) remove([]watchID) {}

func (*changeWatcher) flush() {}
