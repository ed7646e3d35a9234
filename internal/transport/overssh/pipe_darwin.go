package overssh

// widenStdin does nothing, since macOS sizes its pipes itself.
func widenStdin() {}
