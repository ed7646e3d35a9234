package api

import (
	"strings"

	"github.com/gridbroker/gridbroker/units"
)

// Container is the image in which each task runs, through Apptainer.
type Container struct {
	// Image is an address such as docker://alpine:3, a path on the sites, or the name of the file with this Checksum.
	Image string `json:"image"`
	// Checksum and Size are those of an image file, which is uploaded and sent as an input is.
	Checksum string      `json:"checksum,omitempty"`
	Size     units.Bytes `json:"size,omitempty"`
	// Version may tell one state of a path from the next, so that results of the old one are not reused.
	Version string `json:"version,omitempty"`
}

// IsAddress reports whether the sites fetch the image themselves.
func (c Container) IsAddress() bool { return c.Checksum == "" && strings.Contains(c.Image, "://") }

// IsPath reports whether the image lies at the sites already.
func (c Container) IsPath() bool { return c.Image != "" && c.Checksum == "" && !c.IsAddress() }

// Files gives the image as a list of inputs, which is empty unless it is a file to send.
func (c Container) Files() []Input {
	if c.Checksum == "" {
		return nil
	}
	return []Input{{Path: c.Image, Mode: 0o444, Size: c.Size, Checksum: c.Checksum}}
}
