package cli

import "context"

// awaitParent returns at once: macOS has no pidfds.
func awaitParent(context.Context, int) {}
