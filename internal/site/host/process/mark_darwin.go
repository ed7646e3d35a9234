package process

// Mark does nothing: macOS shows no limits of other processes, so only the environment tells a lease's.
func Mark(string) {}

func markOf(int) uint64 { return 0 }

func markFor(string) uint64 { return 1 }
