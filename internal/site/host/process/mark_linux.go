package process

import (
	"hash/fnv"

	"golang.org/x/sys/unix"
)

const leastMark = 1 << 62

// Mark makes this process and all its descendants known as the lease's, even one that
// clears its environment, closes its files and starts a session of its own.
//
// The mark is the soft limit on file locks. Every child inherits it, the same user
// can read it, and Linux has not enforced it since 2.4.25.
func Mark(tag string) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) == nil {
		limit.Cur = markFor(tag)
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &limit) // Under a hard limit, the tag in the environment has to do.
	}
}

// markOf gives zero for a process that has ended. A zombie keeps its limits.
func markOf(pid int) uint64 {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Cur == unix.RLIM_INFINITY || !statusOf(pid).alive {
		return 0
	}
	return limit.Cur
}

// markFor gives a number far above any limit that a person would set, and below "unlimited".
func markFor(tag string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(tag))
	return leastMark | hash.Sum64()>>2
}
