package api

// Changes tells how an application's files, as they are now, differ from what a retry would run.
type Changes struct {
	// Inputs names the first few inputs that were edited, added or removed, and InputCount counts them all.
	Inputs     []string `json:"inputs,omitempty"`
	InputCount int      `json:"input_count"`
	// Key, if set, is a key of the application that has changed, such as "script". No retry can take that change.
	Key string `json:"key,omitempty"`
}
