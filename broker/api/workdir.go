package api

// FolderID tells a folder from another of the same path, as on another machine.
type FolderID struct {
	// Host and Boot name the machine that saw it, and Device its file system there.
	Host   string `json:"host"`
	Boot   string `json:"boot,omitempty"`
	Device string `json:"device"`
	// Local says that the file system is on that machine's own disk, or in its memory.
	Local bool `json:"local,omitempty"`
	// Inode, Owner and Created are the same on every machine that mounts it. Not every file system tells Created.
	Inode   string `json:"inode"`
	Owner   string `json:"owner"`
	Created string `json:"created,omitempty"`
}

// InPlace reports whether the stage's tasks run in a folder of the site, rather than in fresh ones.
func (s Stage) InPlace() bool { return len(s.Workdir) > 0 }
