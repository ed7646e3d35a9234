package record

// Confinement is what a site adds to the system in the view of a lease's tasks, and what it takes away.
type Confinement struct {
	Readable []string `json:"readable,omitempty"`
	Writable []string `json:"writable,omitempty"`
	Hidden   []string `json:"hidden,omitempty"`
}
