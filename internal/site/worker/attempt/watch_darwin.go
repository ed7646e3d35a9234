package attempt

import "errors"

// writeWatcher cannot watch on this system, so each slot has its own copy of every input.
type writeWatcher struct{}

func (*writeWatcher) watch(string, func()) (watchID, error) { return 0, errors.ErrUnsupported }

func (*writeWatcher) flush() {}
