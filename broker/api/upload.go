package api

// GridID is the broker's name for a grid that it was given.
type GridID struct {
	ID string `json:"id"`
}

// Checksums names files by the SHA-256 of their content, in lower-case hex.
type Checksums struct {
	Checksums []string `json:"checksums"`
}
