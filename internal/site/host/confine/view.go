package confine

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// View lists what a worker and its tasks see of the machine, besides the system. Paths that are not there are left out.
type View struct {
	// Readable and Writable are for the tasks.
	Readable, Writable []string
	// Private folders are for the worker alone, except for Scratch, which lies in one of them and may be made later.
	Private []string
	Scratch string
	// Hidden paths appear empty where they lie in one of the others.
	Hidden []string
	// Tmp becomes /tmp and /var/tmp, and Shm /dev/shm. With no Shm, that is new memory.
	Tmp, Shm string
	// Files has, by its path in the view, a file of the machine that is to stand there.
	Files map[string]string
}

// system has the patterns of what programs need to run. It leaves out /run and /var as a whole, as the
// sockets there (systemd's, munge's, Docker's) start programs for whoever connects.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/etc/resolv.conf", "/opt", "/nix/store", "/gnu/store", "/cvmfs",
	"/var/cache/fontconfig", "/var/lib/texmf", "/var/lib/apptainer", "/var/apptainer", "/var/lib/singularity",
	"/var/lib/sss/mc", "/var/lib/sss/pipes/nss", "/var/run/nscd", "/run/nvidia-persistenced",
}

// devices has the patterns of the basic devices, and of those of GPUs and fast networks.
var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/fuse",
	"/dev/nvidia*", "/dev/gdrdrv", "/dev/kfd", "/dev/dri", "/dev/accel", "/dev/dxg",
	"/dev/infiniband", "/dev/hfi1*", "/dev/cxi*", "/dev/knem", "/dev/xpmem",
}

type kind int

const (
	readable kind = iota
	writable
	private
	// native is left as the machine has it for the worker, which may manage cgroups. Tasks only read it.
	native
	hidden
)

// mount puts the machine's source at a path of the view.
type mount struct {
	at, source string
	kind       kind
	folder     bool
}

// layout is a view with its links followed.
type layout struct {
	// mounts has each after those that it lies in.
	mounts []mount
	// links has the target of each symbolic link.
	links map[string]string
}

func (v View) layout() layout {
	l := layout{links: map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2", "/dev/ptmx": "pts/ptmx",
	}}
	for _, path := range matches(system) {
		if real := l.add("", path, readable); real != path && real != "" {
			l.links[path] = real
		}
	}
	// A device on a read-only mount can still be written to.
	for _, path := range matches(devices) {
		l.add(path, path, readable)
	}
	l.add("/sys", "/sys", native)
	l.addListed(v.Readable, readable)
	l.addListed(v.Writable, writable)
	l.hide(v.Hidden)
	l.addListed(v.Private, private)
	listed := l.mounts
	l.mounts = nil
	l.add("/tmp", v.Tmp, writable)
	l.add("/var/tmp", v.Tmp, writable)
	l.add("/dev/shm", v.Shm, writable)
	l.mounts = append(l.mounts, listed...)
	for _, at := range slices.Sorted(maps.Keys(v.Files)) {
		l.add(at, v.Files[at], readable)
	}
	slices.SortStableFunc(l.mounts, func(a, b mount) int { return cmp.Compare(len(a.at), len(b.at)) })
	return l
}

func matches(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern) // The patterns are constants.
		paths = append(paths, found...)
	}
	return paths
}

// add mounts a path, by default where it really is. It gives that place, or nothing if the path leads nowhere.
func (l *layout) add(at, path string, kind kind) (real string) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(real) {
		return ""
	}
	info, err := os.Stat(real)
	if err != nil {
		return ""
	}
	shown := func(m mount) bool { return m.kind == kind && m.at == m.source && Within(real, m.at) }
	// What the system has need not be mounted twice. What a site lists is, as it may lie in a hidden folder.
	if at != "" || !slices.ContainsFunc(l.mounts, shown) {
		l.mounts = append(l.mounts, mount{cmp.Or(at, real), real, kind, info.IsDir()})
	}
	return real
}

// addListed mounts each path where it really is, and under its own name unless the view has the link that leads there.
func (l *layout) addListed(paths []string, kind kind) {
	for _, path := range paths {
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		l.add(real, real, kind)
		path = filepath.Clean(path)
		linked := slices.ContainsFunc(l.mounts, func(m mount) bool { return Within(path, m.at) })
		if path != real && (kind == private || !linked) {
			l.add(path, real, kind)
		}
	}
}

// hide covers each path in every mount that shows it.
func (l *layout) hide(paths []string) {
	shown := slices.Clone(l.mounts)
	for _, path := range paths {
		real, err := filepath.EvalSymlinks(path)
		for _, m := range shown {
			if err == nil && Within(real, m.source) {
				l.add(filepath.Join(m.at, strings.TrimPrefix(real, m.source)), real, hidden)
			}
		}
	}
}

// Within reports whether a clean path is a folder, or lies below it.
func Within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// FollowLinks resolves as much of a path as is there. The kernel follows no link for a confined worker, where tasks can write.
func FollowLinks(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(FollowLinks(parent), filepath.Base(path))
	}
	return path
}
