package wire

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Workdir is the folder of the site in which tasks run.
type Workdir struct {
	// Path is absolute, or starts with ~/.
	Path string `json:"path,omitempty"`
	// Here, unless zero, is the folder that Path must lead to.
	Here api.FolderID `json:"here,omitzero"`
}

// AddressKey stands for the checksum of an image that a site fetches itself. It is empty for any other.
func AddressKey(image api.Container) string {
	if !image.IsAddress() {
		return ""
	}
	return checksum.Of([]byte(image.Image + "\x00" + image.Version))
}

// Need is what a stage must find at a site, beyond what a catalogue tells. The broker asks before it plans.
type Need struct {
	Account string  `json:"account"`
	Workdir Workdir `json:"workdir,omitzero"`
	// Apptainer asks for that program, and Image for a path.
	Apptainer bool   `json:"apptainer,omitempty"`
	Image     string `json:"image,omitempty"`
}

// Question asks an agent whether its site meets a need. A later question has a higher ID.
type Question struct {
	ID   int64 `json:"id"`
	Need Need  `json:"need"`
}

// Answer is what the agent found on its own host. A worker looks again, on its node.
type Answer struct {
	Question
	// Lack says in plain words what is missing. It is empty if nothing is.
	Lack string `json:"lack,omitempty"`
	// Folder is where the Workdir leads, if it was found.
	Folder api.FolderID `json:"folder,omitzero"`
}
